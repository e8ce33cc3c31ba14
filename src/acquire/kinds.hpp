#pragma once

#include "envpack/acquire/acquire.hpp"

namespace envpack {

std::string locate_environment(const std::string& prefix, const std::string& name);

// Each kind fills in what is particular to it, given `prefix`.
void identify_conda(Environment& environment);
void identify_venv(Environment& environment);

// Asks the environment's Python about itself, if it has one. May add a spelling.
void probe_python(Environment& environment);

Error base_is_gone(const std::string& expected, const std::string& by);
Error not_for_linux(const std::string& prefix, const std::string& system);

// Adds a name that the prefix has or had.
void add_spelling(Environment& environment, std::string_view path);

}  // namespace envpack
