#pragma once

#include <functional>
#include <string>

#include "envpack/model/environment.hpp"

namespace envpack {

// The piece of a template that stands for a variable, or with "" for the environment's location.
ValueTemplate reference_to(std::string_view name);

// A template with its texts and its names each passed through a function.
using Render = std::function<std::string(std::string_view)>;
std::string render(const ValueTemplate& value, const Render& text, const Render& name);

// A template's texts, with `filler` in place of each name.
std::string texts_of(const ValueTemplate& value, std::string_view filler);

// The variables that a template names.
Strings references_in(const ValueTemplate& value);

// The runs of letters, digits, hyphens and underscores, in lower case.
Strings words_in(std::string_view text);

}  // namespace envpack
