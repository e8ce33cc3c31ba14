#include "envpack/model/plan.hpp"

#include "envpack/base/path.hpp"

namespace envpack {

std::optional<std::string> Plan::locate(std::string_view source) const {
  for (auto folder = source; folder.size() > 1; folder = parent_of(folder)) {
    const auto rest = *below(folder, source);
    if (const auto mount = mounts.find(folder); mount != mounts.end()) {
      return join(mount->second, rest);
    }
    for (const auto& spelling : environment.spellings) {
      if (spelling == folder) return std::string(rest);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Plan::copy_of(const std::string& source) const {
  auto place = locate(source);
  if (!place || place->empty()) return place;
  const auto* entry = tree.find(*place);
  const bool is_copy =
      entry != nullptr && (entry->content.source() == source || mounts.contains(source) ||
                           below(environment.prefix, source));
  return is_copy ? place : std::nullopt;
}

const std::pair<const std::string, bool>* Plan::project_of(std::string_view source) const {
  for (auto folder = source; folder.size() > 1; folder = parent_of(folder)) {
    if (const auto found = projects.find(folder); found != projects.end()) return &*found;
  }
  return nullptr;
}

void Plan::set_owner(const std::string& path, int package) {
  if (auto* entry = tree.find(path); entry != nullptr && entry->package == kNoPackage)
    entry->package = package;
  for (auto* item : tree.under(path)) {
    if (item->second.package == kNoPackage) item->second.package = package;
  }
}

void Plan::leave_out(const std::string& path, const std::string& reason) {
  const auto* entry = tree.find(path);
  if (entry == nullptr) return;
  auto size = entry->size();
  for (const auto* item : tree.under(path)) size += item->second.size();
  left_out.push_back({path, reason, size});
  tree.erase(left_out.back().path);  // `path` may be the entry's own key
}

void Plan::leave_out_all(const std::vector<LeftOut>& unwanted) {
  std::set<std::string> folders;
  for (const auto& item : unwanted) {
    leave_out(item.path, item.reason);
    folders.emplace(parent_of(item.path));
  }
  while (!folders.empty()) {
    const auto folder = std::move(folders.extract(std::prev(folders.end())).value());
    if (folder.empty() || tree.has_children(folder)) continue;
    tree.erase(folder);
    folders.emplace(parent_of(folder));
  }
}

Strings Plan::owners_of(const Strings& paths) const {
  std::set<std::string> names;
  for (const auto& path : paths) {
    const auto* entry = tree.find(path);
    const bool owned = entry != nullptr && entry->package != kNoPackage;
    names.insert(owned ? manifest.package(entry->package).name : path);
  }
  return {names.begin(), names.end()};
}

}  // namespace envpack
