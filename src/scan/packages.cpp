#include "envpack/scan/packages.hpp"

#include <algorithm>
#include <set>

#include "envpack/base/path.hpp"
#include "package_sources.hpp"

namespace envpack {
namespace {

void list_modules(Plan& plan, const std::string& folder, const std::string& parent_module) {
  for (const auto* item : plan.tree.children(folder)) {
    const auto name = name_of(item->first);
    const bool is_folder = item->second.type == EntryType::folder;
    const auto stem = is_folder ? name : before(name, ".");
    if (!is_identifier(stem) || stem.starts_with("__")) continue;
    const auto module = parent_module + std::string(stem);
    const auto* code = is_folder ? plan.tree.find(item->first + "/__init__.py") : &item->second;
    if (code == nullptr) {
      if (parent_module.empty()) list_modules(plan, item->first, module + '.');  // a namespace
    } else if (code->package != kNoPackage &&
               (is_folder ||
                (parent_module.empty() &&
                 (name.ends_with(".py") || (name.ends_with(".so") && !name.starts_with("lib")))))) {
      plan.manifest.package(code->package).modules.push_back(module);
    }
  }
}

}  // namespace

std::string canonical_name(std::string_view name) {
  std::string result;
  for (const auto part : split(name, "-_."))
    result += (result.empty() ? "" : "-") + lowercase(part);
  return result;
}

void read_packages(Plan& plan) {
  auto& packages = plan.manifest.packages;
  std::set<std::string> replaced;
  const auto add = [&](Installed& installed, bool by_conda) {
    const int index = static_cast<int>(packages.size());
    for (auto* item : installed.entries) {
      auto& entry = item->second;
      if (!by_conda && entry.is_padded) replaced.insert(plan.manifest.package(entry.package).name);
      if (entry.is_listed && entry.package != index && entry.is_padded == by_conda)
        plan.other_owners[item->first].push_back(entry.package);
      entry.package = index;
      entry.is_listed = true;
      entry.is_padded = by_conda;
    }
    if (installed.lost_metadata) replaced.insert(installed.package.name);
    if (installed.editable) {
      installed.editable->package = index;
      installed.editable->project =
          real_path(installed.editable->project).value_or(installed.editable->project);
      plan.editables.push_back(*installed.editable);
    }
    packages.push_back(installed.package);
    packages.back().metadata = installed.metadata;
  };
  for (auto& installed : read_conda_packages(plan)) add(installed, true);
  for (auto& installed : read_distributions(plan)) add(installed, false);
  if (!replaced.empty()) {
    plan.reporter.note(
        "packing what is on disk for conda packages that were replaced or removed: " +
        list_some({replaced.begin(), replaced.end()}, 10));
  }
}

std::vector<int> find_packages(Plan& plan, std::string_view name) {
  const auto wanted = canonical_name(name);
  std::vector<int> found;
  const auto& packages = plan.manifest.packages;
  for (std::size_t i = 0; i < packages.size(); ++i) {
    if (canonical_name(packages[i].name) == wanted) found.push_back(static_cast<int>(i));
  }
  // A conda package may hold a distribution of another name: pytorch holds torch.
  for (const auto& folder : plan.package_folders) {
    for (const auto* item : plan.tree.children(folder)) {
      const auto distribution = distribution_named_by(name_of(item->first));
      if (!distribution || canonical_name(distribution->name) != wanted) continue;
      for (const auto* file : plan.tree.children(item->first)) {
        if (file->second.package != kNoPackage) found.push_back(file->second.package);
      }
    }
  }
  return found;
}

void finish_packages(Plan& plan) {
  for (const auto& root : plan.import_roots) list_modules(plan, root, "");
  std::vector<Package> kept;
  std::map<int, int> new_index;
  for (const auto& [path, entry] : plan.tree) {
    if (entry.package != kNoPackage) new_index[entry.package] = 0;
  }
  for (auto& [old_index, index] : new_index) {
    index = static_cast<int>(kept.size());
    kept.push_back(std::move(plan.manifest.package(old_index)));
  }
  if (kept.size() != plan.manifest.packages.size()) {
    for (auto& [path, entry] : plan.tree) {
      if (entry.package != kNoPackage) entry.package = new_index[entry.package];
    }
  }
  plan.manifest.packages = std::move(kept);
}

}  // namespace envpack
