#pragma once

#include <functional>
#include <string>

#include "survey.hpp"

namespace envpack {

// Says why to leave out an item, given its path below the folder being walked; "" keeps it.
using Skip = std::function<std::string(std::string_view path, bool is_folder)>;

// Adds a folder on disk to the tree at `place`. Entries that are there already stay, and links are
// recorded as they are.
void add_folder(Survey& survey, const std::string& source, const std::string& place, Origin origin,
                const Skip& skip = {});

// Adds what `source` leads to, whether a file or a folder.
void add_copy(Survey& survey, const std::string& source, const std::string& path, Origin origin,
              const Skip& skip = {});

// The environment itself, without its caches.
void scan_environment(Survey& survey);

// Marks ELF files and scripts, among the files that could be either.
void classify_files(Survey& survey);

}  // namespace envpack
