#pragma once

#include <set>

#include "privacy/privacy.hpp"

namespace envpack {

// What the note says besides the files that are left out.
struct Cleaned {
  std::set<std::string> variables;         // left out
  std::set<std::string> with_credentials;  // files and variables that lost theirs
  bool had_cache_paths = false;
};

// Bytecode keeps the constants of the source that it was made from, after they are edited out.
void withhold_stale_bytecode(Survey& survey);

// Fills in environment.variables with those that may travel, and removes the others from the files
// that set them.
void settle_variables(Survey& survey, const Strings& included, Cleaned& cleaned);

// Removes credentials from settings and package metadata, and the packer's cache paths.
void clean_settings(Survey& survey, Cleaned& cleaned);

}  // namespace envpack
