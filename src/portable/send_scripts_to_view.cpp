#include <fmt/format.h>

#include "envpack/base/path.hpp"
#include "envpack/syntax/shebang.hpp"
#include "steps.hpp"

namespace envpack {
namespace {

constexpr std::string_view kGuard = R"([ "${_envpack_view-}" = $$ ] || )";

// The test of the name keeps a script that is being sourced from replacing its caller.
std::string detour_for(const std::string& name) {
  return fmt::format(
      R"({}[ "${{0##*/}}" != {} ] || {{ export _envpack_view=$$; {} "$@"; }}; unset _envpack_view{})",
      kGuard, shell_quote(name),
      exec_beside_script(std::string(name_of(layout::kStub)), {"--run", name}), '\n');
}

// Where a line of sh can go, or 0. Scripts that are in two languages at once start with an "exec".
std::size_t place_for_line(std::string_view start, const Shebang& shebang) {
  if (!is_any_of(name_of(shebang.program), {"sh", "bash", "dash"})) return 0;
  const auto rest = start.substr(shebang.length);
  const auto next = before(rest, "\n");
  if (contains(next, "_envpack_id")) return shebang.length + next.size() + 1;
  const bool is_for_perl = contains(next, " -x" + std::string(before(kPassOn, "\n")));
  return is_for_perl || !contains(rest.substr(0, 256), "\"$0\"") ||
                 !contains(rest.substr(0, 256), "exec")
             ? shebang.length
             : 0;
}

}  // namespace

void send_scripts_to_view(Inventory& inventory, bool uses_view) {
  for (auto& [path, entry] : inventory.tree) {
    if (!entry.is_script || parent_of(path) != "bin" || !entry.is_executable() ||
        path.ends_with("sh"))
      continue;
    auto start = ContentReader(entry.content).read(0, kShebangBytes);
    // A tree that came from an archive has the line already.
    if (const auto old = start.find(kGuard); old != std::string::npos) {
      entry.content.apply({{old, start.find('\n', old) + 1 - old, ""}});
      start = ContentReader(entry.content).read(0, kShebangBytes);
    }
    const auto shebang = uses_view ? parse_shebang(start) : std::nullopt;
    const auto place = shebang ? place_for_line(start, *shebang) : 0;
    if (place == 0) continue;
    const auto text = ContentReader(entry.content).read(0, entry.content.size());
    if (replace_environment_paths(inventory, text, "") != text)
      entry.content.apply({{place, 0, detour_for(std::string(name_of(path)))}});
  }
}

}  // namespace envpack
