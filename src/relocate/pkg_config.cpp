#include "envpack/base/path.hpp"
#include "envpack/scan/prefix_judge.hpp"
#include "rules.hpp"

namespace envpack {

void rewrite_pkg_config(const Plan& plan, Tree::Item& item) {
  if (name_of(parent_of(item.first)) != "pkgconfig") return;
  const auto old = read_all(item.second.content);
  const auto root = "${pcfiledir}/" + relative_path(parent_of(item.first), "");
  replace_text(item.second, old,
               replace_prefixes(old, plan.environment.spellings, root,
                                make_prefix_judge(plan)(item.first, item.second)));
}

}  // namespace envpack
