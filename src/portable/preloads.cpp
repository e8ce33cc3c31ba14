#include "preloads.hpp"

#include "envpack/base/path.hpp"
#include "envpack/base/text.hpp"
#include "envpack/model/layout.hpp"
#include "envpack/syntax/value_template.hpp"

namespace envpack {
namespace {

constexpr std::string_view kSeparators = ": ";

// "" if the tree lacks the library.
std::string path_of(const Inventory& inventory, const std::string& name) {
  auto path = inventory.locate(normalize(name)).value_or(join(layout::kLibraries, name_of(name)));
  const auto* entry = inventory.tree.follow(path);
  return entry != nullptr && entry->is_file() ? path : "";
}

}  // namespace

Strings preloaded_names(const Environment& environment) {
  const auto found = environment.variables.find("LD_PRELOAD");
  if (found == environment.variables.end()) return {};
  const auto text = texts_of(found->second.value, ":");
  const auto names = split(text, kSeparators);
  return {names.begin(), names.end()};
}

Strings preloaded_paths(const Inventory& inventory) {
  Strings paths;
  for (const auto& name : preloaded_names(inventory.environment)) {
    if (auto path = path_of(inventory, name); !path.empty()) paths.push_back(std::move(path));
  }
  return paths;
}

ValueTemplate without_bundled_preloads(const Inventory& inventory, const ValueTemplate& value) {
  const auto filter = [&](std::string_view text) {
    std::string kept;
    while (!text.empty()) {
      const std::string name(text.substr(0, text.find_first_of(kSeparators)));
      if (inventory.locate(normalize(name)) || path_of(inventory, name).empty()) kept += name;
      kept += text.substr(name.size(), 1);
      text.remove_prefix(std::min(name.size() + 1, text.size()));
    }
    return kept;
  };
  return render(value, filter, reference_to);
}

}  // namespace envpack
