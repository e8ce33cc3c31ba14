#include "rules.hpp"

#include <algorithm>
#include <array>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "steps.hpp"

namespace envpack {
namespace {

struct Rule {
  bool (*applies)(const Inventory&, std::string_view path, std::string_view name, const Entry&);
  void (*rewrite)(const Inventory&, Tree::Item&);
};

constexpr std::array kRules{
    Rule{[](auto&, auto path, auto, auto&) { return path.ends_with("/ctypes/util.py"); },
         rewrite_find_library},
    Rule{[](auto&, auto, auto, auto& entry) { return entry.is_script; }, rewrite_shebang},
    Rule{[](auto& inventory, auto path, auto name, auto&) {
           return (name.ends_with(".pth") || name == "sitecustomize.py") &&
                  std::ranges::count(inventory.site_folders, parent_of(path)) > 0;
         },
         rewrite_pth},
    Rule{[](auto&, auto, auto name, auto&) {
           return name.starts_with("_sysconfigdata_") && name.ends_with(".py");
         },
         rewrite_sysconfig},
    Rule{[](auto&, auto, auto name, auto&) { return name.ends_with(".pc"); }, rewrite_pkg_config},
    Rule{[](auto&, auto, auto name, auto&) { return name == "kernel.json"; }, rewrite_kernelspec},
    Rule{[](auto&, auto, auto name, auto&) { return name == "build-details.json"; },
         rewrite_build_details},
    Rule{[](auto&, auto, auto name, auto&) {
           return name.starts_with("_sysconfig_vars_") && name.ends_with(".json");
         },
         rewrite_sysconfig_vars},
};

}  // namespace

void replace_text(Entry& entry, const std::string& old, std::string text) {
  if (text != old) entry.content.apply({{0, entry.content.size(), std::move(text)}});
}

void apply_rules(Inventory& inventory, const Context& context) {
  std::array<std::vector<Tree::Item*>, kRules.size()> matches;
  for (auto& item : inventory.tree) {
    if (!item.second.is_file()) continue;
    const auto name = name_of(item.first);
    for (std::size_t i = 0; i < kRules.size(); ++i) {
      if (kRules[i].applies(inventory, item.first, name, item.second)) matches[i].push_back(&item);
    }
  }
  for (std::size_t i = 0; i < kRules.size(); ++i) {
    parallel_each(matches[i], context.threads,
                  [&](Tree::Item* item) { kRules[i].rewrite(inventory, *item); });
  }
}

}  // namespace envpack
