#include "envpack/base/path.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

void list_modules(Image& image, const std::string& folder, const std::string& parent_module) {
  for (const auto* item : image.tree.children(folder)) {
    const auto name = name_of(item->first);
    const bool is_folder = item->second.type == EntryType::folder;
    const auto stem = is_folder ? name : before(name, ".");
    if (!is_identifier(stem) || stem.starts_with("__")) continue;
    const auto module = parent_module + std::string(stem);
    const auto* code = is_folder ? image.tree.find(item->first + "/__init__.py") : &item->second;
    if (code == nullptr) {
      if (parent_module.empty()) list_modules(image, item->first, module + '.');  // a namespace
    } else if (code->package != kNoPackage &&
               (is_folder ||
                (parent_module.empty() &&
                 (name.ends_with(".py") || (name.ends_with(".so") && !name.starts_with("lib")))))) {
      image.packages[static_cast<std::size_t>(code->package)].modules.push_back(module);
    }
  }
}

}  // namespace

void finish_packages(Image& image) {
  for (const auto& root : image.import_roots) list_modules(image, root, "");
  std::vector<Package> kept;
  std::map<int, int> new_index;
  for (const auto& [path, entry] : image.tree) {
    if (entry.package != kNoPackage) new_index[entry.package] = 0;
  }
  for (auto& [old_index, index] : new_index) {
    index = static_cast<int>(kept.size());
    kept.push_back(image.package(old_index));
  }
  if (kept.size() != image.packages.size()) {
    for (auto& [path, entry] : image.tree) {
      if (entry.package != kNoPackage) entry.package = new_index[entry.package];
    }
  }
  image.packages = std::move(kept);
}

}  // namespace envpack
