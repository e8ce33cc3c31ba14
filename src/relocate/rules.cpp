#include "rules.hpp"

#include <algorithm>
#include <array>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/relocate/relocate.hpp"

namespace envpack {
namespace {

struct Rule {
  bool (*applies)(const Plan&, std::string_view path, std::string_view name, const Entry&);
  void (*rewrite)(const Plan&, Tree::Item&);
};

constexpr std::array kRules{
    Rule{[](auto&, auto, auto, auto& entry) { return entry.is_script; }, rewrite_shebang},
    Rule{[](auto& plan, auto path, auto name, auto&) {
           return (name.ends_with(".pth") || name == "sitecustomize.py") &&
                  std::ranges::count(plan.site_folders, parent_of(path)) > 0;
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

void apply_rules(Plan& plan) {
  std::array<std::vector<Tree::Item*>, kRules.size()> matches;
  for (auto& item : plan.tree) {
    if (!item.second.is_file()) continue;
    const auto name = name_of(item.first);
    for (std::size_t i = 0; i < kRules.size(); ++i) {
      if (kRules[i].applies(plan, item.first, name, item.second)) matches[i].push_back(&item);
    }
  }
  for (std::size_t i = 0; i < kRules.size(); ++i) {
    parallel_each(matches[i], plan.threads,
                  [&](Tree::Item* item) { kRules[i].rewrite(plan, *item); });
  }
}

}  // namespace envpack
