#pragma once

// The run-time half of relocation, on an extracted tree.

#include <string>

#include "envpack/base/reporter.hpp"
#include "envpack/model/manifest.hpp"
#include "envpack/prefix/prefix.hpp"

namespace envpack {

// Whether the last relocation finished, and was to `prefix`. It reads one small file.
bool is_relocated(const std::string& root, const std::string& prefix);

// Rewrites the tree's prefixes to `prefix`. It takes a lock, checks every file before it writes
// any, and replaces each by renaming; it may be killed at any point and run again.
void relocate_tree(const std::string& root, const Manifest& manifest, const std::string& prefix,
                   unsigned threads, Reporter& reporter);

// The locations that the tree's files may be at: more than two if a relocation was cut short.
std::vector<Location> possible_locations(const std::string& root);

// The location at which a file has the content that was packed; nothing if there is none.
std::optional<Location> find_location(const Content& file, const Fixup& fixup,
                                      const Manifest& manifest,
                                      const std::vector<Location>& candidates);

// A file of the tree as it would be at `prefix`. Nothing if it has changed since it was packed.
std::optional<Content> relocated_content(const std::string& root, const Fixup& fixup,
                                         const Manifest& manifest, const std::string& prefix);

}  // namespace envpack
