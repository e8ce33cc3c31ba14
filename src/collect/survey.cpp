#include "survey.hpp"

#include "envpack/base/path.hpp"

namespace envpack {

std::optional<std::string> Survey::copy_of(const std::string& source) const {
  auto place = locate(source);
  if (!place || place->empty()) return place;
  const auto* entry = tree.find(*place);
  const bool is_copy =
      entry != nullptr && (entry->content.source() == source || mounts.contains(source) ||
                           below(environment.prefix, source));
  return is_copy ? place : std::nullopt;
}

const std::pair<const std::string, bool>* Survey::project_of(std::string_view source) const {
  for (auto folder = source; folder.size() > 1; folder = parent_of(folder)) {
    if (const auto found = projects.find(folder); found != projects.end()) return &*found;
  }
  return nullptr;
}

void Survey::set_owner(const std::string& path, int package) {
  if (auto* entry = tree.find(path); entry != nullptr && entry->package == kNoPackage)
    entry->package = package;
  for (auto* item : tree.under(path)) {
    if (item->second.package == kNoPackage) item->second.package = package;
  }
}

void Survey::leave_out_all(const std::vector<LeftOut>& unwanted) {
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

}  // namespace envpack
