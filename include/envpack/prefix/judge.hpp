#pragma once

// Tells the environment's prefix from other text that happens to be spelled like it.

#include "envpack/prefix/prefix.hpp"

namespace envpack {

// The result refers to all three arguments, and any thread may call it.
PrefixJudge make_prefix_judge(const Tree& tree, const std::vector<Package>& packages,
                              const Strings& spellings);

// The test for text that an installer or the environment's owner wrote.
IsOurs as_written_here(const Tree& tree);

}  // namespace envpack
