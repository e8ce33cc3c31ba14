#pragma once

// Tells the environment's prefix from other text that happens to be spelled like it.

#include "envpack/model/plan.hpp"
#include "envpack/prefix/prefix.hpp"

namespace envpack {

// It refers to the plan, and any thread may call it.
PrefixJudge make_prefix_judge(const Plan& plan);

// Replaces the prefix in text that an installer or the environment's owner wrote.
std::string replace_environment_paths(const Plan& plan, std::string_view text,
                                      std::string_view replacement);

}  // namespace envpack
