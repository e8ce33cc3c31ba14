#include "follow_links.hpp"

#include "envpack/base/path.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/model/limits.hpp"

namespace envpack {

LinkFollower::Folder& LinkFollower::listing_of(const std::string& path) {
  const auto [found, is_new] = folders_.try_emplace(path, Folder{path});
  auto& folder = found->second;
  if (!is_new) return folder;
  folder.is_closed = is_skipped_(path);
  if (folder.is_closed) return folder;
  for (const auto* item : tree_.under(path)) {
    const auto inner = *below(path, item->first);
    const auto* entry = tree_.follow(item->first);
    if (entry == nullptr) continue;
    if (entry->type == EntryType::folder && entry != &item->second) {
      folder.links.emplace_back(inner, &listing_of(*tree_.resolve(item->first)));
    } else {
      folder.entries.emplace_back(inner, entry);
      folder.bytes += entry->size();
    }
  }
  return folder;
}

void LinkFollower::count(const std::string& folder) {
  count(listing_of(folder));
}

void LinkFollower::count(Folder& folder) {
  check_limit(++entries_, limits::kEntries, "entries once its folder links are copied", origin_);
  if (folder.is_closed) return;
  entries_ += folder.entries.size();
  check_limit(bytes_ += folder.bytes, limits::kTotalBytes, "bytes once its folder links are copied",
              origin_);
  folder.is_closed = true;
  for (const auto& [name, target] : folder.links) count(*target);
  folder.is_closed = false;
}

void LinkFollower::copy(const std::string& folder, const std::string& to, Tree& into,
                        std::vector<LeftOut>& left_out) {
  copy(listing_of(folder), to, into, left_out);
}

void LinkFollower::copy(Folder& folder, const std::string& to, Tree& into,
                        std::vector<LeftOut>& left_out) {
  if (folder.is_closed) {
    left_out.push_back({to, "a second name for a folder, which a zip cannot hold"});
    return;
  }
  folder.is_closed = true;
  into.put(to, {.type = EntryType::folder, .mode = 0755});
  for (const auto& [name, entry] : folder.entries) into.put(join(to, name), *entry);
  for (const auto& [name, target] : folder.links) copy(*target, join(to, name), into, left_out);
  folder.is_closed = false;
}

}  // namespace envpack
