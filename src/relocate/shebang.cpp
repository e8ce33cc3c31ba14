#include "envpack/env/shebang.hpp"

#include <algorithm>
#include <array>

#include "envpack/base/path.hpp"
#include "envpack/relocate/scripts.hpp"
#include "rules.hpp"

namespace envpack {
namespace {

// After a form feed, "#" starts a comment for Python but a command's name for sh. So Python skips
// the line, which leaves docstrings and __future__ imports alone, and sh runs the rest of it.
constexpr std::string_view kShellOnly = "\f#/ 2>/dev/null; ";
constexpr std::string_view kPassOn = " \"$0\" \"$@\"\n";

std::optional<std::string> find_interpreter(const Plan& plan, const std::string& script,
                                            const std::string& program) {
  const auto name = name_of(program);
  std::optional<std::string> path;
  if (program.starts_with('/')) {
    path = plan.locate(normalize(program));
  } else if (parent_of(script) == "bin" && is_python_name(name)) {
    path = join("bin", name);  // what activation would have put first on PATH
  }
  // "python3.11" is this Python even without a file of that name, and "python2" never is.
  const auto& python = plan.environment.python;
  if (path && !plan.tree.has(*path) && parent_of(*path) == "bin" && python &&
      is_python_name(name) &&
      (is_any_of(name, {"python", "python3"}) || name == python->folder_name)) {
    path = layout::kPython;
  }
  return path && plan.tree.has(*path) ? path : std::nullopt;
}

}  // namespace

std::string exec_beside_script(const std::string& program, const Strings& arguments) {
  std::string line = R"(_s=$0; [ ! -L "$_s" ] || _s=$(command -p readlink -f -- "$_s"); )"
                     R"(case $_s in /*) ;; *) _s=./$_s;; esac; exec "${_s%/*}"/)" +
                     shell_quote(program);
  for (const auto& argument : arguments) line += ' ' + shell_quote(argument);
  return line;
}

bool is_plain_python_script(const Content& content) {
  const auto start = ContentReader(content).read(0, kShebangBytes);
  const auto call = after(after(start, kShellOnly), R"(exec "${_s%/*}"/)");
  return is_python_name(before(call, kPassOn));
}

void rewrite_shebang(const Plan& plan, Tree::Item& item) {
  auto& [path, entry] = item;
  const auto start = ContentReader(entry.content).read(0, kShebangBytes);
  const auto shebang = parse_shebang(start, plan.environment.spellings);
  const auto interpreter = shebang ? find_interpreter(plan, path, shebang->program) : std::nullopt;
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
  // Each form keeps the script in its file, since many look at $0. The stub does the other
  // languages.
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
