#pragma once

#include <optional>

#include "envpack/scan/packages.hpp"

namespace envpack {

// A package as its installer recorded it.
struct Installed {
  Package package;
  std::string metadata;                // its record in conda-meta, or its .dist-info folder
  std::vector<Tree::Item*> entries{};  // those of its files that are on disk
  bool lost_metadata = false;          // conda: a .dist-info that it lists is gone
  std::optional<EditableInstall> editable{};
};

std::vector<Installed> read_conda_packages(Plan& plan);
// Those not installed by conda, so this must see conda's marks on the entries.
std::vector<Installed> read_distributions(Plan& plan);

}  // namespace envpack
