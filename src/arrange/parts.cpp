// Parts an image, for split archives and for the layers of a container image.

#include <utility>

#include "fitting.hpp"

namespace envpack {

bool is_of_application(const Image& image, const Tree::Item& item) {
  const int package = image.tree.package_of(item);
  return package == kNoPackage ? item.second.origin == Origin::project
                               : image.package(package).is_local;
}

Image take_out(Image& image, const std::function<bool(const Tree::Item&)>& wanted) {
  auto all = std::exchange(image.tree, {});
  Image part = image;
  auto& tree = image.tree = std::move(all);
  auto& taken = part.tree;
  Strings paths;
  for (const auto* item : tree.select(wanted)) {
    taken.put(item->first, item->second);
    paths.push_back(item->first);
  }
  for (const auto& path : paths) {
    if (tree.find(path)->type != EntryType::folder) tree.erase(path);
  }
  for (auto item = taken.end(); item != taken.begin();) {
    const auto& path = (--item)->first;
    if (!tree.has_children(path)) tree.erase(path);
    if (auto* shared = tree.find(path)) shared->package = kNoPackage;
  }
  return part;
}

}  // namespace envpack
