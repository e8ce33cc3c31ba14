// Since Python 3.14 the standard library describes its installation in two JSON files.

#include <nlohmann/json.hpp>

#include "envpack/base/path.hpp"
#include "envpack/prefix/prefix.hpp"
#include "rules.hpp"

namespace envpack {
namespace {

using Json = nlohmann::ordered_json;

std::optional<Json> read_description(const Inventory& inventory, const Tree::Item& item) {
  if (!inventory.bundles_python() ||
      parent_of(item.first) != inventory.tree.resolve(inventory.environment.python->stdlib_layout))
    return std::nullopt;
  auto root = Json::parse(read_all(item.second.content), nullptr, false);
  return root.is_object() ? std::optional(std::move(root)) : std::nullopt;
}

void write_description(Tree::Item& item, const Json& root) {
  replace_text(item.second, "", root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace

// PEP 739 lets base_prefix be relative to the file, and every other path relative to that.
void rewrite_build_details(const Inventory& inventory, Tree::Item& item) {
  auto root = read_description(inventory, item);
  if (!root || !(*root)["base_prefix"].is_string()) return;
  const std::string base = (*root)["base_prefix"];
  (*root)["base_prefix"] = relative_path(parent_of(item.first), "");
  (*root)["base_interpreter"] = layout::kPython;
  for (const auto* name : {"/libpython/dynamic", "/libpython/dynamic_stableabi",
                           "/libpython/static", "/c_api/headers", "/c_api/pkgconfig_path"}) {
    const Json::json_pointer key(name);
    if (!root->contains(key) || !(*root)[key].is_string()) continue;
    const std::string old = (*root)[key];
    std::string path(below(base, old).value_or(old));
    if (inventory.tree.follow(path) == nullptr) path = join(layout::kLibraries, name_of(old));
    // A venv's archive has the library under its full name only.
    if (inventory.tree.follow(path) == nullptr) path += ".1.0";
    if (inventory.tree.follow(path) != nullptr) {
      (*root)[key] = path;
    } else {
      (*root)[key.parent_pointer()].erase(key.back());
    }
  }
  if (root->contains("libpython") && !(*root)["libpython"].contains("dynamic")) {
    for (const auto* key : {"dynamic_stableabi", "link_extensions"})
      (*root)["libpython"].erase(key);
  }
  if (root->contains("c_api") && !(*root)["c_api"].contains("headers")) root->erase("c_api");
  write_description(item, *root);
}

// This file has no relative form. It gets the environment's own prefix, which the stub relocates.
void rewrite_sysconfig_vars(const Inventory& inventory, Tree::Item& item) {
  auto root = read_description(inventory, item);
  if (!root || !(*root)["prefix"].is_string()) return;
  const auto& prefix = inventory.environment.prefix;
  const auto& bases = inventory.environment.python->base_spellings;
  const std::string base = (*root)["prefix"];
  for (const auto& [name, value] : root->items()) {
    if (!value.is_string()) continue;
    const std::string old = value;
    // A system Python's prefix is /usr, and only what the archive has of that has moved.
    const auto inside = below(base, old);
    const bool has_moved = inside && (inside->empty() || inventory.tree.follow(*inside) != nullptr);
    value = name == "userbase" ? ""
            : has_moved        ? join(prefix, *inside)
                               : replace_prefixes(old, bases, prefix);
  }
  write_description(item, *root);
}

}  // namespace envpack
