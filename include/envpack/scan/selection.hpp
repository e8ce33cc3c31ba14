#pragma once

#include <string>
#include <vector>

#include "envpack/model/plan.hpp"
#include "envpack/scan/filter.hpp"

namespace envpack {

struct Selection {
  Strings excluded_packages;
  Strings included_variables;
  bool slim = false;
};

// Removes what the user does not want, and then raises the problems of what is left.
void apply_selection(Plan& plan, const Selection& selection, Filter& filter);

// The part of --slim that edits files. It needs classify_files().
void strip_binaries(Plan& plan, Filter& filter);

// How the reasons that --slim gives start.
constexpr std::string_view kSlimReason = "--slim: ";

}  // namespace envpack
