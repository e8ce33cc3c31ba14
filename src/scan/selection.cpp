#include "envpack/scan/selection.hpp"

#include <algorithm>
#include <set>

#include "envpack/base/path.hpp"
#include "envpack/scan/packages.hpp"
#include "slim.hpp"

namespace envpack {
namespace {

// Bytecode that Python wrote after installation is in no package's list, but goes with its source.
int package_of(const Tree& tree, const Tree::Item& item) {
  if (item.second.package != kNoPackage) return item.second.package;
  const auto* source = tree.find(source_of_bytecode(item.first));
  return source == nullptr ? kNoPackage : source->package;
}

// A file that several packages install stays as long as any of them does.
void hand_over_shared_files(Plan& plan, const std::map<int, std::string>& excluded) {
  for (const auto& [path, owners] : plan.other_owners) {
    auto* entry = plan.tree.find(path);
    for (const int owner : owners) {
      if (entry != nullptr && excluded.contains(entry->package)) entry->package = owner;
    }
  }
}

}  // namespace

void apply_selection(Plan& plan, const Selection& selection, Filter& filter) {
  std::map<int, std::string> excluded;
  for (const auto& name : selection.excluded_packages) {
    const auto packages = find_packages(plan, name);
    if (packages.empty()) plan.reporter.warn("--exclude-package " + name + " matches no package");
    for (const int package : packages) excluded[package] = "--exclude-package " + name;
  }
  hand_over_shared_files(plan, excluded);
  const auto slimmer = selection.slim ? std::make_unique<Slimmer>(plan) : nullptr;

  std::vector<LeftOut> unwanted;
  for (const auto& item : plan.tree) {
    const auto& [path, entry] = item;
    const bool is_folder = entry.type == EntryType::folder;
    if (is_folder && plan.tree.has_children(path)) continue;
    auto reason = slimmer ? slimmer->reason_for(path) : "";
    if (!excluded.empty()) {
      const auto found = excluded.find(package_of(plan.tree, item));
      if (found != excluded.end()) reason = found->second;
    }
    reason = filter.verdict(path, std::move(reason));
    // "data/*" also means an empty or unreadable folder "data", and a link to one.
    if (is_folder || plan.problems.contains(path)) reason = filter.verdict(path + '/', reason);
    if (!reason.empty()) unwanted.push_back({path, std::move(reason)});
  }
  plan.leave_out_all(unwanted);
  if (plan.bundles_python() &&
      plan.tree.follow(plan.environment.python->stdlib_layout + "/os.py") == nullptr) {
    plan.reporter.warn(
        "the standard library's os.py is excluded, so the archive's Python cannot start");
  }

  for (const auto& [path, problem] : plan.problems) {
    if (path.empty() || plan.tree.has(path)) throw Error(problem);
  }
}

}  // namespace envpack
