#pragma once

#include <string_view>
#include <vector>

namespace envpack {

// Finds the stretches of `raw` that are compressed already, such as images and jars. They are
// stored as they are, because libdeflate would spend its usual time on them and make them no
// smaller.
std::vector<std::string_view> find_noise(std::string_view raw);

}  // namespace envpack
