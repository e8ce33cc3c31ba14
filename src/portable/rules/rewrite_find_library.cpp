#include <fmt/format.h>

#include "envpack/base/assets.hpp"
#include "envpack/base/path.hpp"
#include "rules.hpp"

namespace envpack {

// ctypes asks only the host's ldconfig, which knows nothing of a library that --bundle-library
// added.
void rewrite_find_library(const Inventory& inventory, Tree::Item& item) {
  if (inventory.wanted_libraries.empty() || !inventory.bundles_python() ||
      parent_of(parent_of(item.first)) !=
          inventory.tree.resolve(inventory.environment.python->stdlib_layout))
    return;
  const auto old = read_all(item.second.content);
  if (contains(old, "_envpack_find_library")) return;
  replace_text(item.second, old,
               fmt::format("{}\n\n{}\n\nfind_library = _envpack_find_library(find_library)\n", old,
                           asset("find_library_tail.py")));
}

}  // namespace envpack
