// Merges the folders of sys.path into the top of one zip, so that each name means what it meant.

#include <algorithm>

#include "envpack/base/path.hpp"
#include "fitting.hpp"
#include "follow_links.hpp"

namespace envpack {
namespace {

// The name under which Python imports a file, or "".
std::string_view module_of_file(std::string_view name) {
  const bool is_module = name.ends_with(".py") || name.ends_with(".pyc") || name.ends_with(".so");
  return is_module ? before(name, ".") : "";
}

class PackageMerger {
 public:
  explicit PackageMerger(Image& image)
      : image_(image), follower_(image.tree, image.environment.prefix, [](auto& folder) {
          return folder.empty();
        }) {}

  Tree run() {
    Strings roots;
    for (const auto& root : image_.import_roots) {
      const auto* entry = image_.tree.follow(root);
      if (entry != nullptr && entry->is_file()) {
        throw Error(entry->content.source(), "is a zip on sys.path, which cannot load from a zip",
                    "leave it out with --exclude, and give it to --py-files by itself");
      }
      if (entry != nullptr) roots.push_back(*image_.tree.resolve(root));
    }
    merge(roots, "");
    for (const auto& [to, folder] : folders_) follower_.count(folder);
    for (const auto& [to, folder] : folders_) follower_.copy(folder, to, merged_, image_.left_out);
    return std::move(merged_);
  }

 private:
  bool is_package(const std::string& folder) const {
    return std::ranges::any_of(image_.tree.children(folder), [](const Tree::Item* item) {
      return module_of_file(name_of(item->first)) == "__init__";
    });
  }

  // A zip comes before the standard library on sys.path, where site-packages came after it.
  bool is_in_standard_library(const std::string& module) const {
    const auto path = join(image_.environment.python->stdlib, module);
    return is_file(path + ".py") || is_file(path + "/__init__.py");
  }

  // As in Python, the first folder that has a module or a regular package of some name supplies it
  // alone. Only if none has, the folders of that name make up a namespace package together.
  void merge(const Strings& portions, const std::string& to) {
    std::map<std::string, const std::string*> suppliers;
    std::map<std::string, Strings> namespaces;
    for (const auto& portion : portions) {
      for (const auto* item : image_.tree.children(portion)) {
        const std::string name(name_of(item->first));
        const auto* entry = image_.tree.follow(item->first);
        if (entry == nullptr || (to.empty() && name.ends_with(".pth"))) continue;
        const auto real = *image_.tree.resolve(item->first);
        if (!entry->is_file() && !is_package(real)) {
          // A link to a folder above itself would lead round in a circle.
          if (!below(real, portion)) namespaces[name].push_back(real);
          continue;
        }
        const std::string module(entry->is_file() ? module_of_file(name) : name);
        if (to.empty() && is_in_standard_library(module)) continue;
        if (suppliers.try_emplace(module.empty() ? name : module, &portion).first->second !=
            &portion)
          continue;
        if (entry->is_file()) {
          merged_.put(join(to, name), *entry);
        } else {
          folders_[join(to, name)] = real;
        }
      }
    }
    for (const auto& [name, folders] : namespaces) {
      // Beside a module of the same name, a folder is that module's data.
      const auto supplier = suppliers.find(name);
      const auto own = supplier == suppliers.end() ? "" : join(*supplier->second, name);
      if (own.empty() && folders.size() > 1 && std::ranges::count(to, '/') < kDeepestMerge) {
        merge(folders, join(to, name));
      } else if (own.empty() || std::ranges::count(folders, own) > 0) {
        folders_[join(to, name)] = own.empty() ? folders[0] : own;
      }
    }
  }

  static constexpr int kDeepestMerge = 12;  // links could make namespaces nest without end

  Image& image_;
  LinkFollower follower_;
  Tree merged_;
  std::map<std::string, std::string> folders_;  // those to copy whole, by their path in the zip
};

void refuse_native_code(Image& image) {
  Strings native;
  for (const auto& [path, entry] : image.tree) {
    if (entry.is_elf && contains(name_of(path), ".so")) native.push_back(path);
  }
  if (native.empty()) return;
  const auto owners = image.owners_of(native);
  throw Error(
      image.environment.prefix,
      "has native extensions, which cannot load from a zip: " + list_some(owners, owners.size()),
      "pack a .tar.gz for --archives instead, or leave each out with --exclude-package");
}

Layer arrange(Image image, const ArrangeOptions& options, const Context&) {
  if (!image.environment.python) {
    throw Error(image.environment.prefix, "has no Python, so it has no packages for --py-files");
  }
  // A zip is only imported from, so its programs get their own names back.
  for (const auto* launcher :
       image.tree.select([](const auto& item) { return item.second.is_launcher; })) {
    const auto real = real_program_of(launcher->first);
    *image.tree.find(launcher->first) = *image.tree.find(real);
    image.tree.erase(real);
  }
  // zipimport does not read __pycache__, and nothing would start the hook.
  Strings caches;
  for (const auto& [path, entry] : image.tree) {
    if (name_of(path) == "__pycache__" || entry.origin == Origin::envpack) caches.push_back(path);
  }
  for (const auto& cache : caches) image.tree.erase(cache);
  image.tree = PackageMerger(image).run();
  image.import_roots = {""};
  refuse_native_code(image);

  std::uint64_t bytes = 0;
  for (const auto& [path, entry] : image.tree) bytes += entry.size() + 2 * path.size() + 400;
  // The manifest and its folder are two more members.
  const bool needs_zip64 = image.tree.size() + 2 >= 0xffff || bytes >= 0xf0000000;
  if (needs_zip64 && version_less(image.environment.python->version, "3.13")) {
    throw Error(image.environment.prefix,
                "has packages of more than 65,532 entries or 4 GB. Such a zip needs ZIP64, from "
                "which Python imports only since 3.13",
                "pack a .tar.gz for --archives instead, or leave some out with --exclude-package");
  }
  finish_packages(image);
  image.platform = {};
  image.has_stub = false;
  return to_layer(std::move(image), options);
}

}  // namespace

const Product kPyFiles{arrange, Delivery::imported,
                       "--entry-point --arcroot --dest-prefix --python-prefix --compile"};

}  // namespace envpack
