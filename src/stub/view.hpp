#pragma once

#include <string>

namespace envpack {

// A relocated view of an extracted tree, made on first use. It has rewritten copies of the files
// that name the old prefix, and links to everything else, so the tree itself may be read-only.
std::string view_of(const std::string& root);

// The tree that a view was made from, or `root` itself if it is no view.
std::string tree_behind(const std::string& root);

}  // namespace envpack
