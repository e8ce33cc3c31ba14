#pragma once

// The third phase: whatever can find itself on the target is made to.

#include "envpack/model/phases.hpp"

namespace envpack {

Image make_portable(Inventory inventory, const Target& target, const Placement& placement,
                    const Context& context);

}  // namespace envpack
