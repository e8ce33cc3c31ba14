#include "preloads.hpp"

#include "envpack/base/path.hpp"
#include "envpack/base/text.hpp"
#include "envpack/model/layout.hpp"
#include "envpack/syntax/value_template.hpp"

namespace envpack {

Strings preloaded_names(const Environment& environment) {
  const auto found = environment.variables.find("LD_PRELOAD");
  if (found == environment.variables.end()) return {};
  const auto text = texts_of(found->second.value, ":");
  const auto names = split(text, ": ");
  return {names.begin(), names.end()};
}

Strings preloaded_paths(const Inventory& inventory) {
  Strings paths;
  for (const auto& name : preloaded_names(inventory.environment)) {
    auto path = inventory.locate(normalize(name)).value_or(join(layout::kLibraries, name_of(name)));
    const auto* entry = inventory.tree.follow(path);
    if (entry != nullptr && entry->is_file()) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace envpack
