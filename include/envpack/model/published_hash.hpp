#pragma once

#include "envpack/model/manifest.hpp"
#include "envpack/model/tree.hpp"

namespace envpack {

// Whether the file on disk has a hash that the package's metadata in the tree lists. For conda,
// only the hashes from before installation count. With a `name`, so do only those of files of that
// name.
bool has_published_hash(const Tree& tree, const Package& package, const Content& content,
                        const std::string& name = {});

}  // namespace envpack
