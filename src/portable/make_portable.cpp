#include "envpack/portable/make_portable.hpp"

#include "envpack/base/assets.hpp"
#include "envpack/base/path.hpp"
#include "steps.hpp"

namespace envpack {
namespace {

void add_stub(Inventory& inventory) {
  inventory.tree.put_file(layout::kStub, std::string(asset("envpack-unpack")), 0755);
  auto aliases = inventory.environment.stub_aliases;
  if (inventory.environment.python) aliases.emplace_back(layout::kLauncher);
  for (const auto& alias : aliases)
    inventory.tree.put_link(alias, std::string(name_of(layout::kStub)));
}

}  // namespace

// Rules may look for bundled libraries, and the stub or a fixed prefix deals with all that is left.
Image make_portable(Inventory inventory, const Target& target, const Placement& placement,
                    const Context& context) {
  auto [platform, glibc_needs] = bundle_libraries(inventory, target, context);
  apply_rules(inventory, context);
  add_activation(inventory);
  const bool has_stub = placement.fixed_prefix.empty();
  if (has_stub) {
    add_stub(inventory);
  } else {
    rewrite_for_destination(inventory, placement.fixed_prefix, context);
  }
  auto prefixes = has_stub ? inventory.environment.spellings : Strings{placement.fixed_prefix};
  return {std::move(static_cast<Payload&>(inventory)), std::move(platform), std::move(glibc_needs),
          std::move(prefixes), has_stub};
}

}  // namespace envpack
