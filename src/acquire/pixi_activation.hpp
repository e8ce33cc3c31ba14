#pragma once

// pixi keeps a part of an environment's activation in the project's manifest, so it is asked.

#include "envpack/base/reporter.hpp"
#include "envpack/model/environment.hpp"

namespace envpack {

// The arguments that make pixi print how it activates one of a project's environments.
Strings pixi_hook_arguments(const std::string& environment);
// The project's part of what it has printed.
ProjectActivation read_pixi_hook(std::string_view hook, const std::string& folder);
// For an environment that pixi has installed. Any other has none.
ProjectActivation find_pixi_activation(const std::string& prefix, Reporter& reporter);

}  // namespace envpack
