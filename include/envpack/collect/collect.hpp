#pragma once

// The second phase: decides which files travel.

#include "envpack/model/phases.hpp"

namespace envpack {

// What the user asks for besides --exclude and --include.
struct Selection {
  Strings excluded_packages{};
  Strings included_variables{};
  Strings libraries{};   // the host's, to bundle although no binary names them
  std::string output{};  // its real path, so that it is not packed into itself
  bool ignore_editables = false;
  bool slim = false;
};

// How the reasons that --slim gives start.
constexpr std::string_view kSlimReason = "--slim: ";

Inventory collect(Source source, const Selection& selection, const Target& target,
                  const Context& context);

}  // namespace envpack
