#pragma once

#include <functional>
#include <string>

#include "envpack/base/hash.hpp"

namespace envpack {

// The bytes that `folder` keeps under `key`. If they are absent or damaged, `make` gives them, and
// they are kept if there is room. With "" for a folder, nothing is kept.
std::string recall_or_make(const std::string& folder, const Digest& key,
                           const std::function<std::string()>& make);

// Removes what nothing has recalled for a week, such as the bytecode of a package's old version.
void forget_unused(const std::string& folder);

}  // namespace envpack
