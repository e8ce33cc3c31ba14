#include "envpack/syntax/python_text.hpp"

#include <cctype>
#include <cstring>
#include "envpack/base/path.hpp"

namespace envpack {
namespace {

bool is_quote(char c) {
  return c == '"' || c == '\'';
}

bool is_path_byte(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '/' || c == '+';
}

}  // namespace

Strings imports_in(std::string_view source) {
  Strings modules;
  std::string package;  // that of a "from" statement whose bracket is still open
  for (const auto line : split(source, "\n;")) {
    const auto code = trim(before(line, "#"));
    if (package.empty() && !code.starts_with("import ") && !code.starts_with("from ")) continue;
    const auto words = split(code, " \t,()\\");
    std::size_t first = 0;
    if (package.empty() && words[0] == "from") {
      if (words.size() < 3 || words[2] != "import") continue;
      package = modules.emplace_back(words[1]);
      if (!package.ends_with('.')) package += '.';
      first = 3;
    } else if (package.empty()) {
      first = 1;
    }
    for (auto i = first; i < words.size(); ++i) modules.push_back(package + std::string(words[i]));
    const bool goes_on =
        first == 0 ? !contains(code, ")") : contains(code, "(") && !contains(code, ")");
    if (!goes_on) package.clear();
  }
  return modules;
}

std::vector<std::string_view> quoted_paths_in(std::string_view source) {
  std::vector<std::string_view> paths;
  for (std::size_t end = 0; end < source.size(); ++end) {
    if (!is_quote(source[end])) continue;
    auto start = end;
    while (start > 0 && is_path_byte(static_cast<unsigned char>(source[start - 1]))) --start;
    auto path = source.substr(start, end - start);
    if (path.ends_with('/')) path.remove_suffix(1);
    // A bare word counts only if it is the whole string, and not the end of a sentence.
    if (path.size() > 1 && (contains(path, ".") || (start > 0 && source[start - 1] != ' ')))
      paths.push_back(path);
  }
  return paths;
}

std::vector<std::string_view> absolute_literals_in(std::string_view source) {
  std::vector<std::string_view> literals;
  for (std::size_t start = 0; start + 2 < source.size(); ++start) {
    if (!is_quote(source[start]) || source[start + 1] != '/') continue;
    const auto end = source.find_first_of(std::string{source[start], '\\', '\n'}, start + 1);
    if (end == std::string_view::npos || source[end] != source[start]) continue;
    literals.push_back(source.substr(start, end + 1 - start));
    start = end;
  }
  return literals;
}

Strings libraries_opened_in(std::string_view source) {
  Strings names;
  const auto has = [&](std::string_view word) {
    return memmem(source.data(), source.size(), word.data(), word.size()) != nullptr;
  };
  if (!has("ctypes") && !has(".dlopen(")) return names;
  for (const auto* call : {"find_library(", "CDLL(", "LoadLibrary(", "dlopen("}) {
    for (auto rest = after(source, call); !rest.empty(); rest = after(rest, call)) {
      const auto argument = trim(rest.substr(0, 80));
      if (!argument.empty() && is_quote(argument[0]))
        names.emplace_back(before(argument.substr(1), argument.substr(0, 1)));
    }
  }
  // A module may also try the names in a list, one after another.
  for (const auto word : quoted_paths_in(source)) {
    if (word.starts_with("lib") && contains(word, ".so")) names.emplace_back(word);
  }
  std::erase_if(names, [](const auto& name) { return name.empty() || contains(name, "/"); });
  return names;
}

bool is_import_line(std::string_view line) {
  return starts_with_any(line, {"import ", "import\t"});
}

std::string folder_of_pth_line(std::string_view line, std::string_view pth_source) {
  if (trim(line).empty() || line.starts_with('#') || is_import_line(line) || pth_source.empty())
    return {};
  return normalize(join(parent_of(pth_source), line.substr(0, line.find_last_not_of(" \t") + 1)));
}

}  // namespace envpack
