#pragma once

#include <string>
#include <vector>

#include "survey.hpp"

namespace envpack {

// Removes what the user does not want, and then raises the problems of what is left.
void apply_selection(Survey& survey, const Selection& selection);

// Removes debug sections from the base interpreter's binaries, or with --slim from all. It needs
// classify_files().
void strip_binaries(Survey& survey, bool slim);

}  // namespace envpack
