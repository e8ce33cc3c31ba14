#include "envpack/base/path.hpp"
#include "rules.hpp"
#include "steps.hpp"

namespace envpack {

void rewrite_pkg_config(const Inventory& inventory, Tree::Item& item) {
  if (name_of(parent_of(item.first)) != "pkgconfig") return;
  const auto old = read_all(item.second.content);
  const auto root = "${pcfiledir}/" + relative_path(parent_of(item.first), "");
  replace_text(item.second, old,
               replace_prefixes(old, inventory.environment.spellings, root,
                                judge_for(inventory)(item.first, item.second)));
}

}  // namespace envpack
