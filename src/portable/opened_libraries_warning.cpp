#include "envpack/base/path.hpp"
#include "envpack/elf/host_libraries.hpp"
#include "steps.hpp"

namespace envpack {

void warn_of_opened_libraries(const Inventory& inventory, const HostNeeds& needs,
                              Reporter& reporter) {
  if (inventory.opened_libraries.empty()) return;
  std::set<std::string_view> packed;
  for (const auto& binary : needs.binaries)
    packed.insert({name_of(binary.path), binary.elf.soname});
  const HostLibraries host(needs.platform.machine);
  std::map<std::string, std::string> users;
  for (const auto& [given, module] : inventory.opened_libraries) {
    // A name without a number is the link to the same library that only linkers need.
    const bool is_short =
        !contains(given, ".so") || (given.starts_with("lib") && given.ends_with(".so"));
    const auto name =
        !is_short
            ? given
            : host.full_name_of(contains(given, ".so") ? given.substr(3, given.size() - 6) : given);
    if (name.empty() || is_glibc_library(name) || is_driver_library(name) ||
        packed.contains(name) || inventory.tree.has(join(layout::kLibraries, name)) ||
        !host.find(name))
      continue;
    users.emplace(name, inventory.owners_of({module})[0]);
  }
  Strings names;
  for (const auto& [name, user] : users) names.push_back(name + " (in " + user + ')');
  if (!names.empty()) {
    reporter.warn("code may open these libraries of this host by name, and they are not packed: " +
                  list_some(names, 10) + ". If the job needs one, add --bundle-library NAME");
  }
}

}  // namespace envpack
