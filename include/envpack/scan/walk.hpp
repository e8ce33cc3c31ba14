#pragma once

#include <functional>
#include <string>

#include "envpack/model/plan.hpp"

namespace envpack {

// Says why to leave out an item, given its path below the folder being walked; "" keeps it.
using Skip = std::function<std::string(std::string_view path, bool is_folder)>;

// Adds a folder on disk to the tree at `place`. Entries that are there already stay, and links are
// recorded as they are.
void add_folder(Plan& plan, const std::string& source, const std::string& place, Origin origin,
                const Skip& skip = {});

// Adds what `source` leads to, whether a file or a folder.
void add_copy(Plan& plan, const std::string& source, const std::string& path, Origin origin,
              const Skip& skip = {});

// The environment itself, without its caches.
void scan_environment(Plan& plan);

// Marks ELF files and scripts, among the files that could be either.
void classify_files(Plan& plan);

}  // namespace envpack
