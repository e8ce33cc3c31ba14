// Copying every link's target would triple a conda environment and load some libraries twice. So a
// large library keeps one real name, and its other names become tiny libraries that forward to it.

#include <algorithm>

#include "envpack/base/path.hpp"
#include "envpack/elf/edit.hpp"
#include "envpack/syntax/shebang.hpp"
#include "fitting.hpp"
#include "follow_links.hpp"

namespace envpack {
namespace {

constexpr std::uint64_t kLargestCopy = 32 << 10;

std::vector<Tree::Item*> links_of(Tree& tree) {
  return tree.select([](const Tree::Item& item) { return item.second.type == EntryType::symlink; });
}

// ld.so looks for symbol versions in the very file that has the needed name, so that must be the
// real one.
std::set<std::string> names_with_versions(Tree& tree) {
  std::set<std::string> names;
  for (const auto* item : tree.select([](const auto& i) { return i.second.is_elf; })) {
    if (const auto elf = read_elf(ContentReader(item->second.content))) {
      for (const auto& need : elf->version_needs) names.insert(need.library.text);
    }
  }
  return names;
}

void replace_file_links(Image& image, const std::string& target, Strings names,
                        const std::set<std::string>& versioned) {
  const Entry real = *image.tree.find(target);
  const auto elf = real.is_elf ? read_elf(ContentReader(real.content)) : std::nullopt;
  const bool is_large = real.content.size() > kLargestCopy;
  const bool is_python =
      std::ranges::find(names, layout::kPython) != names.end() || target == layout::kPython;
  const bool is_library = is_large && elf && elf->loader.empty() && !elf->soname.empty();
  names.push_back(target);

  auto keeper = is_python ? std::string(layout::kPython) : target;
  if (is_library) {
    const auto by_soname = join(parent_of(target), elf->soname);
    if (std::ranges::find(names, by_soname) != names.end()) keeper = by_soname;
  }
  for (const auto& path : names) {
    auto entry = real;
    const auto way = relative_path(parent_of(path), keeper);
    // A program finds its libraries or its interpreter from its own folder.
    const bool is_displaced = parent_of(path) != parent_of(keeper) &&
                              (real.is_script || real.is_launcher || (elf && !elf->loader.empty()));
    if (is_displaced || (path != keeper && is_python && is_large)) {
      entry.content = Content("#!/bin/sh\n" + exec_beside_script(way, {}) + " \"$@\"\n");
    } else if (path != keeper && is_library && name_of(path) != name_of(keeper) &&
               !versioned.contains(std::string(name_of(path)))) {
      entry.content = Content(
          forwarding_library(*elf, std::string(name_of(keeper)), join("$ORIGIN", parent_of(way))));
    }
    image.tree.put(path, std::move(entry));
  }
}

void replace_folder_links(Image& image, const std::map<std::string, std::string>& targets) {
  LinkFollower follower(image.tree, image.environment.prefix, [&](const std::string& folder) {
    return folder.empty() || (!image.site_folders.empty() && below(folder, image.site_folders[0]));
  });
  // A link to a folder above itself would only repeat that folder, so it is not copied.
  const auto repeats = [](const auto& link) { return below(link.second, link.first).has_value(); };
  for (const auto& link : targets) {
    if (!repeats(link)) follower.count(link.second);
  }
  Tree copies;
  for (const auto& link : targets)
    follower.copy(repeats(link) ? "" : link.second, link.first, copies, image.left_out);
  for (const auto& [path, target] : targets) image.tree.erase(path);
  auto next = image.tree.end();
  for (auto& [path, entry] : copies) next = image.tree.add(next, path, std::move(entry));
}

}  // namespace

void replace_links(Image& image) {
  auto& tree = image.tree;
  // Where the interpreter reaches its library through a link (lib64), that name must be the real
  // one.
  const auto layout = image.bundles_python() ? image.environment.python->stdlib_layout : "";
  const auto stdlib = tree.resolve(layout).value_or(layout);

  std::map<std::string, Strings> to_files;
  std::map<std::string, std::string> to_folders;
  for (const auto* item : links_of(tree)) {
    const auto target = tree.resolve(item->first);
    if (!target) {
      throw Error(item->first,
                  "must stay a link to the executors' Python, and this zip holds no links",
                  "add --zip-symlinks, or use a tar format");
    }
    if (const auto* entry = tree.find(*target); entry != nullptr && entry->is_file()) {
      to_files[*target].push_back(item->first);
    } else {
      to_folders[item->first] = *target;
    }
  }
  const auto versioned = names_with_versions(tree);
  for (const auto& [target, names] : to_files) replace_file_links(image, target, names, versioned);
  replace_folder_links(image, to_folders);
  if (stdlib == layout) return;
  for (const auto* item : tree.under(stdlib))
    tree.put(join(layout, *below(stdlib, item->first)), item->second);
  tree.erase(stdlib);
}

}  // namespace envpack
