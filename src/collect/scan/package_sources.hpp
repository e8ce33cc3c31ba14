#pragma once

#include <optional>

#include "scan/packages.hpp"

namespace envpack {

// A package as its installer recorded it.
struct Installed {
  Package package;
  std::string metadata;                // its record in conda-meta, or its .dist-info folder
  std::vector<Tree::Item*> entries{};  // those of its files that are on disk
  bool lost_metadata = false;          // conda: a .dist-info that it lists is gone
  std::optional<EditableInstall> editable{};
};

std::vector<Installed> read_conda_packages(Survey& survey);
// Those that conda did not install. It can tell only once conda's files have their owners.
std::vector<Installed> read_distributions(Survey& survey);

}  // namespace envpack
