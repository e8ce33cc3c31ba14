// One table of variables feeds the start-up hook and every shell's activation script.

#include <fmt/format.h>

#include <algorithm>
#include "envpack/base/assets.hpp"
#include "envpack/base/path.hpp"
#include "envpack/syntax/value_template.hpp"
#include "steps.hpp"

namespace envpack {
namespace {

struct Activation {
  std::vector<std::pair<std::string, Variable>> variables;
  Strings path_folders;  // within the tree
};

ValueTemplate in_tree(std::string_view path) {
  return reference_to("") + (path.empty() ? "" : join("/", path));
}

// Paths of the environment, and those of the folders that were copied in.
ValueTemplate relocated(const Inventory& inventory, const ValueTemplate& value) {
  const auto relocate = [&](std::string_view text) {
    auto result = ':' + replace_environment_paths(inventory, text, reference_to("")) + ':';
    for (const auto folder : split(text, ":")) {
      if (const auto copy = inventory.locate(normalize(folder)); copy && inventory.tree.has(*copy))
        result = replace_all(result, fmt::format(":{}:", folder), ':' + in_tree(*copy) + ':');
    }
    return result.substr(1, result.size() - 2);
  };
  return render(value, relocate, reference_to);
}

bool has_conda_libraries(const Inventory& inventory) {
  return std::ranges::any_of(
      inventory.tree, [](const auto& item) { return item.second.is_elf && item.second.is_padded; });
}

Activation describe(const Inventory& inventory) {
  const auto& environment = inventory.environment;
  Variables variables{{environment.prefix_variable, {in_tree("")}}};
  // conda's ncurses has its own folder compiled in, and so needs no variable.
  if (inventory.tree.follow(layout::kTerminfo) != nullptr && !has_conda_libraries(inventory))
    variables["TERMINFO_DIRS"] = {"/etc/terminfo:/lib/terminfo:/usr/share/terminfo:" +
                                  in_tree(layout::kTerminfo)};
  Strings folders{"bin"};
  for (const auto& [name, variable] : environment.variables) {
    // Launchers load these. The host's own programs, which the variable would reach, may be unable
    // to.
    if (name == "LD_PRELOAD" && inventory.python_prefix.empty()) continue;
    if (name != "PATH") {
      variables[name] = {relocated(inventory, variable.value),
                         relocated(inventory, variable.value_if_set)};
      continue;
    }
    const auto path = texts_of(variable.value, "$");
    for (const auto folder : split(path, ":")) {
      const auto inside = inventory.locate(normalize(folder));
      if (inside &&
          (inventory.tree.follow(*inside) != nullptr ||
           replace_environment_paths(inventory, folder, "") != folder) &&
          std::ranges::count(folders, *inside) == 0)
        folders.push_back(*inside);
    }
  }
  Activation activation{{variables.begin(), variables.end()}, folders};
  // A name in a template means the value from before activation, so its readers come first.
  std::stable_partition(
      activation.variables.begin(), activation.variables.end(), [](const auto& pair) {
        const auto names = references_in(pair.second.value + pair.second.value_if_set);
        return std::ranges::any_of(names, [&](const auto& name) { return name != pair.first; });
      });
  return activation;
}

std::string fish_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

// How one family of shells spells things. "{}" stands for a variable's name.
struct Shell {
  std::string_view script;
  std::string (*quote)(std::string_view);
  std::string_view value_of;
  std::string_view user_id;
  std::string_view choice;  // takes a test and two commands
};

constexpr Shell kPosixShell{"activate.sh", shell_quote, R"("${{{}-}}")",
                            R"sh("${UID-$(command -p id -u)}")sh", "if {}; then {}; else {}; fi"};
constexpr Shell kFish{"activate.fish", fish_quote, R"("${}")", "(id -u)",
                      "if {}; {}; else; {}; end"};

std::string shell_line(const Shell& shell, const std::string& name, const Variable& variable) {
  const auto value_of = [&](std::string_view other) {
    if (other == "UID") return std::string(shell.user_id);
    return fmt::format(fmt::runtime(shell.value_of), other.empty() ? "_envpack_root" : other);
  };
  const auto assign = [&](const ValueTemplate& value) {
    return fmt::format("_envpack_set {} {}", name, render(value, shell.quote, value_of));
  };
  Strings tests;
  for (const auto& other : references_in(variable.value_if_set))
    tests.push_back("test -n " + value_of(other));
  if (tests.empty()) return assign(variable.value);
  return fmt::format(fmt::runtime(shell.choice), fmt::format("{}", fmt::join(tests, " && ")),
                     assign(variable.value_if_set), assign(variable.value));
}

void add_hook(Inventory& inventory, const Activation& activation, const HostNeeds& needs) {
  const auto& python = *inventory.environment.python;
  const auto& site = inventory.site_folders[0];
  std::string variables;
  for (const auto& [name, variable] : activation.variables) {
    variables += fmt::format("        {}: ({}, {}),\n", python_bytes(name),
                             python_bytes(variable.value), python_bytes(variable.value_if_set));
  }
  std::string folders;
  for (const auto& folder : activation.path_folders) folders += python_bytes(folder) + ", ";
  auto calls =
      fmt::format("ROOT = find_root({})\nactivate(\n    ROOT,\n    {{\n{}    }},\n    [{}],\n)\n",
                  python_bytes(relative_path(site, "")), variables, folders);
  if (inventory.tree.follow(layout::kTimeZones) != nullptr) {
    calls +=
        fmt::format("find_time_zones(ROOT + {})\n", python_bytes(join("/", layout::kTimeZones)));
  }
  const bool is_compiled_in = has_conda_libraries(inventory);
  if (inventory.tree.has(layout::kSslProviders) && !is_compiled_in) {
    calls += fmt::format("find_ssl_providers(ROOT + {})\n",
                         python_bytes(join("/", layout::kSslProviders)));
  }
  if (inventory.bundles_python() && !python.ca_file.empty()) {
    const bool has_own = inventory.tree.follow(layout::kCertificates) != nullptr;
    // conda's OpenSSL finds its own store, unless the tree could be neither relocated nor viewed.
    calls += fmt::format(
        "{}find_host_certificates({}, {}, ROOT + {})\n",
        has_own && is_compiled_in ? "is_relocated(ROOT) or " : "",
        python_bytes(has_own ? "" : python.ca_file), python_bytes(has_own ? "" : python.ca_folder),
        python_bytes(join("/", has_own ? layout::kCertificates : layout::kHostCertificates)));
  }
  if (!needs.inherited_libraries.empty()) {
    const Strings names(needs.inherited_libraries.begin(), needs.inherited_libraries.end());
    calls += fmt::format("load_for_embedding_program(ROOT, {})\n",
                         python_bytes(fmt::format("{}", fmt::join(names, "/"))));
  }
  calls += "find_cache_folder()\n";
  inventory.tree
      .put_file(site + "/_envpack_hook.py", fmt::format("{}\n\n{}", asset("hook.py"), calls))
      .origin = Origin::envpack;
  inventory.tree.put_file(
      site + "/00-envpack.pth",
      "import os; os.environ.get('ENVPACK_NO_HOOK') or __import__('_envpack_hook')\n");
}

void add_script(Inventory& inventory, const Shell& shell, const Activation& activation,
                bool uses_view) {
  std::string calls = uses_view ? "_envpack_use_view\n" : "";
  for (const auto& [name, variable] : activation.variables) {
    calls += shell_line(shell, name, variable) + '\n';
  }
  std::string prepends;
  for (const auto& folder : activation.path_folders) {
    prepends.insert(0,
                    fmt::format("_envpack_prepend \"$_envpack_root\"/{}\n", shell.quote(folder)));
  }
  inventory.tree.put_file(join("bin", replace_all(shell.script, ".sh", "")),
                          replace_all(asset(shell.script), "# VARIABLES\n", calls + prepends));
}

}  // namespace

void add_activation(Inventory& inventory, const HostNeeds& needs, bool uses_view) {
  const auto activation = describe(inventory);
  if (inventory.environment.python) add_hook(inventory, activation, needs);
  add_script(inventory, kPosixShell, activation, uses_view);
  add_script(inventory, kFish, activation, uses_view);
  if (inventory.tree.has("bin/activate.csh"))
    inventory.tree.put_file("bin/activate.csh", std::string(asset("activate.csh")));
  // Scripts written for conda-pack say "source bin/deactivate".
  if (!inventory.environment.stub_aliases.empty())
    inventory.tree.put_file("bin/deactivate", "deactivate\n");
}

}  // namespace envpack
