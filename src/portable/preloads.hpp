#pragma once

// The libraries on activation's LD_PRELOAD. Python's start-up hook runs too late to load them, so
// they are bundled and the launcher loads them.

#include "envpack/model/phases.hpp"

namespace envpack {

// As activation spells them: paths, or names for the loader to find.
Strings preloaded_names(const Environment& environment);
// Their paths in the tree, once libraries have been bundled.
Strings preloaded_paths(const Inventory& inventory);

}  // namespace envpack
