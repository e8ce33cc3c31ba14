#pragma once

// The one policy for what is private. Whatever route brings a file into the tree, it passes here.

#include <string>

#include "scan/walk.hpp"
#include "survey.hpp"

namespace envpack {

// Why something stays out. The note names all that has one of these reasons.
namespace withheld {
constexpr std::string_view kSecret = "private";
constexpr std::string_view kIgnored = "ignored by git";
constexpr std::string_view kUnneeded = "in no package of its project";
constexpr std::string_view kBytecode = "bytecode whose source is gone, changed or left out";
}  // namespace withheld

// For a walk of the user's folder `source` into `place`. It passes over environments, and saves
// listing folders such as .git, which withhold_private_files() would remove anyway.
Skip skip_private_folders(const Survey& survey, const std::string& source,
                          const std::string& place);

// Removes files with well-known private names, private keys, and a project's files that git
// ignores, unless an installed package lists them.
void withhold_private_files(Survey& survey);

// Cleans what is left once the user's own selection is made: bytecode, activation's variables and
// the files that set them, and settings. Then one note names all that stayed out.
void withhold_private_content(Survey& survey, const Strings& included_variables);

}  // namespace envpack
