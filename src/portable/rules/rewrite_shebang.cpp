#include "envpack/syntax/shebang.hpp"

#include <algorithm>
#include <array>

#include "envpack/base/path.hpp"
#include "rules.hpp"

namespace envpack {
namespace {

std::optional<std::string> find_interpreter(const Inventory& inventory, const std::string& script,
                                            const std::string& program) {
  const auto name = name_of(program);
  std::optional<std::string> path;
  if (program.starts_with('/')) {
    path = inventory.locate(normalize(program));
  } else if (parent_of(script) == "bin" && is_python_name(name)) {
    path = join("bin", name);  // what activation would have put first on PATH
  }
  // "python3.11" is this Python even without a file of that name, and "python2" never is.
  const auto& python = inventory.environment.python;
  if (path && !inventory.tree.has(*path) && parent_of(*path) == "bin" && python &&
      is_python_name(name) &&
      (is_any_of(name, {"python", "python3"}) || name == python->folder_name)) {
    path = layout::kPython;
  }
  return path && inventory.tree.has(*path) ? path : std::nullopt;
}

}  // namespace

void rewrite_shebang(const Inventory& inventory, Tree::Item& item) {
  auto& [path, entry] = item;
  const auto start = ContentReader(entry.content).read(0, kShebangBytes);
  const auto shebang = parse_shebang(start, inventory.environment.spellings);
  const auto interpreter =
      shebang ? find_interpreter(inventory, path, shebang->program) : std::nullopt;
  if (!interpreter) return;
  const auto call =
      exec_beside_script(relative_path(parent_of(path), *interpreter), shebang->arguments);

  if (is_python_name(name_of(*interpreter))) {
    // An encoding declaration counts only on the first two lines.
    const auto second = before(std::string_view(start).substr(shebang->length), "\n");
    const bool declares = second.starts_with('#') &&
                          (contains(second, "coding:") || contains(second, "coding=")) &&
                          shebang->length + second.size() < start.size();
    const auto kept = declares ? std::string(second) + '\n' : "";
    entry.content.apply(
        {{0, shebang->length + kept.size(),
          "#!/bin/sh\n" + kept + std::string(kShellOnly) + call + std::string(kPassOn)}});
    return;
  }
  // The script stays in its own file, since many look at $0. Shebangs of other languages need the
  // stub.
  const auto language = before(name_of(*interpreter), "5");  // as in perl5.32
  std::string opening;
  if (language == "perl" || language == "ruby") {
    opening = call + " -x" + std::string(kPassOn) + "#!" + std::string(language) + '\n';
  } else if (std::ranges::count(std::array{"sh", "bash", "dash", "ksh", "zsh"}, language) > 0) {
    opening = R"([ "${_envpack_id-}" = $$ ] || { export _envpack_id=$$; )" + call +
              R"( "$0" "$@"; }; unset _envpack_id)" + '\n';
  }
  if (!opening.empty()) entry.content.apply({{0, shebang->length, "#!/bin/sh\n" + opening}});
}

}  // namespace envpack
