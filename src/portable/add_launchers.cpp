#include <fmt/format.h>

#include "envpack/base/assets.hpp"
#include "envpack/base/path.hpp"
#include "preloads.hpp"
#include "steps.hpp"

namespace envpack {
namespace {

std::string runtime_records(const Tree& tree) {
  std::string records;
  for (const auto* name : {"libgcc_s.so.1", "libstdc++.so.6"}) {
    const auto* entry = tree.follow(join(layout::kLibraries, name));
    const auto versions = entry != nullptr && entry->is_file()
                              ? defined_versions(ContentReader(entry->content))
                              : Strings();
    if (!versions.empty())
      records +=
          record(launch::kBundledRuntime, fmt::format("{} {}", name, fmt::join(versions, " ")));
  }
  return records;
}

// OpenSSL's path to its certificates is the compiled-in one that the standard library depends on.
std::string child_venv_records(const Inventory& inventory, const HostNeeds& needs) {
  for (const auto& binary : needs.binaries) {
    if (parent_of(binary.path) == layout::kLibraries &&
        binary.elf.soname.starts_with("libcrypto.so.") &&
        inventory.tree.find(binary.path)->is_padded)
      return record(launch::kForChildVenv, binary.path);
  }
  return {};
}

Content launcher_with(const std::string& path, const std::string& settings,
                      const std::string& machine) {
  if (settings.size() >= launch::kSettingsSize)
    throw Error(path, "has too long a path for its launcher", "leave it out with --exclude");
  std::string program(carried_program("launcher", machine));
  program.replace(program.find(launch::kSettingsMark), settings.size() + 1, settings + '\0');
  return Content(std::move(program));
}

}  // namespace

void add_launchers(Inventory& inventory, const HostNeeds& needs, const std::string& glibc_settings,
                   bool uses_view) {
  auto& tree = inventory.tree;
  auto common =
      glibc_settings + runtime_records(tree) + (uses_view ? record(launch::kUsesView, "") : "");
  const auto preloads = preloaded_paths(inventory);
  for (const auto& path : preloads) common += record(launch::kPreload, path);
  if (common.empty() || !inventory.python_prefix.empty()) return;
  // Only Python loads the host's libraries at will, so only it needs a launcher just for their
  // sake.
  const bool is_for_all = uses_view || !preloads.empty() || !needs.platform.carried_glibc.empty();
  const auto python = tree.resolve(layout::kPython);
  bool has_any = false;
  for (const auto& [path, elf, is_optional] : needs.binaries) {
    // Some libraries can be run too, to print their version.
    const bool is_program =
        elf.loader.starts_with("/lib") && elf.soname.empty() && !contains(name_of(path), ".so");
    const auto real = *tree.find(path);
    if (!is_program || !real.is_executable() || (!is_for_all && path != python)) continue;
    const auto real_path = real_program_of(path);
    tree.put(real_path, real);
    const auto settings = record(launch::kWayToRoot, relative_path(parent_of(path), "")) +
                          record(launch::kFolder, parent_of(path)) +
                          record(launch::kProgram, name_of(real_path)) +
                          record(launch::kHostLoader, elf.loader) + common +
                          (uses_view && path == python ? child_venv_records(inventory, needs) : "");
    tree.put(path, {.origin = Origin::envpack,
                    .is_launcher = true,
                    .mode = 0755,
                    .package = real.package,
                    .content = launcher_with(path, settings, needs.platform.machine)});
    has_any = true;
  }
  if (has_any)
    tree.put_file(launch::kHelper,
                  std::string(carried_program("launch-helper", needs.platform.machine)), 0755);
}

}  // namespace envpack
