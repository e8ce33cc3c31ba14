#include <fmt/format.h>

#include "envpack/base/assets.hpp"
#include "envpack/base/path.hpp"
#include "envpack/prefix/prefix.hpp"
#include "rules.hpp"

namespace envpack {

void rewrite_sysconfig(const Inventory& inventory, Tree::Item& item) {
  if (!inventory.bundles_python()) return;
  const auto& python = *inventory.environment.python;
  const auto old = read_all(item.second.content);
  if (parent_of(item.first) != inventory.tree.resolve(python.stdlib_layout) ||
      contains(old, "_envpack_relocate")) {
    return;
  }
  auto prefixes = inventory.environment.spellings;
  prefixes.insert(prefixes.end(), python.base_spellings.begin(), python.base_spellings.end());
  replace_text(item.second, old,
               fmt::format("{}\n\n{}\n\n_envpack_relocate(build_time_vars, \"{}\", \"{}\")\n",
                           replace_prefixes(old, prefixes, layout::kPrefixToken),
                           asset("sysconfig_tail.py"), layout::kPrefixToken, layout::kTimeZones));
}

}  // namespace envpack
