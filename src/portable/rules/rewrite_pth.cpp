#include <fmt/format.h>

#include "envpack/base/path.hpp"
#include "envpack/syntax/python_text.hpp"
#include "rules.hpp"
#include "steps.hpp"

namespace envpack {
namespace {

// A path that names nothing in the archive stays as it is: it may be meant for the executors.
std::optional<std::string> place_of(const Inventory& inventory, const std::string& folder) {
  auto place = inventory.locate(folder);
  if (!place && !folder.empty()) place = inventory.locate(real_path(folder).value_or(""));
  return place && (inventory.tree.follow(*place) != nullptr ||
                   replace_environment_paths(inventory, folder, "") != folder)
             ? place
             : std::nullopt;
}

// Code that runs at start-up, as in: import site; site.addsitedir("/some/folder")
std::string with_relative_literals(const Inventory& inventory, std::string_view code) {
  std::string result;
  const auto* done = code.begin();
  for (const auto literal : absolute_literals_in(code)) {
    const auto place = place_of(inventory, normalize(literal.substr(1, literal.size() - 2)));
    auto head = std::string_view(done, literal.begin());
    const bool is_bytes = ends_with_any(head, {"(b", " b", "[b"});
    if (is_bytes || ends_with_any(head, {"(r", " r", "[r"})) head.remove_suffix(1);
    // Any other letter, or a quote, makes the literal something else than a plain string.
    if (!place || percent_encode(*place) != *place || contains(*place, "'") ||
        ends_with_any(head, {"b", "f", "r", "u", "'", "\""}))
      continue;
    result.append(head) +=
        fmt::format("{0}(__import__({1}sys{1}).prefix + {1}/{2}{1})",
                    is_bytes ? fmt::format("__import__({0}os{0}).fsencode", literal[0]) : "",
                    literal[0], *place);
    done = literal.end();
  }
  return result.append(done, code.end());
}

}  // namespace

// A line that names a folder is relative to the file's own folder.
void rewrite_pth(const Inventory& inventory, Tree::Item& item) {
  auto& [path, entry] = item;
  const auto old = read_all(entry.content);
  if (entry.content.source().empty()) return;
  if (path.ends_with(".py"))
    return replace_text(entry, old, with_relative_literals(inventory, old));
  std::string text;
  bool changed = false;
  for (const auto line : split(without_bom(old), "\r\n")) {
    const auto folder = folder_of_pth_line(line, entry.content.source());
    const auto place = place_of(inventory, folder);
    auto updated =
        is_import_line(line) ? with_relative_literals(inventory, line) : std::string(line);
    if (place && normalize(join(parent_of(path), trim(line))) != *place) {
      updated = "./" + relative_path(parent_of(path), *place);
    } else if (!place &&
               (inventory.off_limits.contains(folder) || inventory.mounts.contains(folder))) {
      updated = "";
    }
    changed = changed || updated != line;
    text += updated + '\n';
  }
  if (changed) replace_text(entry, old, text);
}

}  // namespace envpack
