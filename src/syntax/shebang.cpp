#include "envpack/syntax/shebang.hpp"

#include <algorithm>

#include "envpack/base/path.hpp"

namespace envpack {
namespace {

// #!/bin/sh
// '''exec' PROGRAM ARGUMENTS "$0" "$@"
// ' '''                                  (conda instead ends the line above with #''')
std::optional<Shebang> parse_wrapper(std::string_view start) {
  constexpr std::string_view kOpening = "#!/bin/sh\n'''exec' ";
  constexpr std::string_view kCall = R"( "$0" "$@")";
  if (!start.starts_with(kOpening)) return std::nullopt;
  const auto call = start.find(kCall, kOpening.size());
  const auto closing = start.find("'''\n", call);
  if (closing == std::string_view::npos) return std::nullopt;
  const auto command = start.substr(kOpening.size(), call - kOpening.size());
  auto words = shell_words(command);
  if (words.empty()) return std::nullopt;
  // uv --relocatable finds bin/ with dirname and realpath, which may not be on PATH.
  auto program = command.starts_with("\"$(dirname") ? std::string() : words[0];
  if (program.empty()) {
    words = shell_words(after(command, ")\"/"));
    if (words.empty()) return std::nullopt;
    program = words[0];
  }
  return Shebang{program, {words.begin() + 1, words.end()}, closing + 4};
}

}  // namespace

std::optional<Shebang> parse_shebang(std::string_view start, const Strings& known_prefixes) {
  if (auto wrapper = parse_wrapper(start)) return wrapper;
  if (!start.starts_with("#!")) return std::nullopt;
  const auto rest = trim(before(start.substr(2), "\n")).empty()
                        ? std::string_view()
                        : start.substr(start.find_first_not_of(" \t", 2));
  std::size_t known = 0;
  for (const auto& prefix : known_prefixes) {
    if (rest.starts_with(prefix + '/')) known = std::max(known, prefix.size());
  }
  const auto line = rest.substr(0, rest.find('\n', known));
  if (line.empty() || line.size() == rest.size()) return std::nullopt;
  const auto program = line.substr(0, line.find_first_of(" \t\r", known));
  const auto argument = trim(line.substr(program.size()));
  Shebang shebang{std::string(program), {}, start.size() - rest.size() + line.size() + 1};
  if (program == "/usr/bin/env" || program == "/bin/env") {
    auto words = shell_words(argument.starts_with("-S") ? argument.substr(2) : argument);
    if (words.empty()) return std::nullopt;
    shebang.program = words[0];
    shebang.arguments.assign(words.begin() + 1, words.end());
  } else if (!argument.empty()) {
    shebang.arguments.emplace_back(argument);  // Linux passes the rest of the line as one word
  }
  return shebang;
}

bool is_python_name(std::string_view name) {
  return name.starts_with("python") &&
         name.find_first_not_of("0123456789.tdm", 6) == std::string_view::npos;
}

Strings shell_words(std::string_view line) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const bool escapes = c == '\\' && i + 1 < line.size() && quote != '\'' &&
                         (quote == 0 || contains("\"\\$`", line.substr(i + 1, 1)));
    if (escapes) {
      words.back() += line[++i];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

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

}  // namespace envpack
