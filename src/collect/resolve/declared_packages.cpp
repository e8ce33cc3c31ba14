#include <toml++/toml.h>

#include <array>

#include "envpack/base/path.hpp"
#include "project_files.hpp"

namespace envpack {
namespace {

// The settings in which build backends are told a project's packages, and whether each gives
// dotted module names and not paths.
constexpr auto kSettings = std::to_array<std::pair<std::string_view, bool>>({
    {"project.import-names", true},
    {"tool.flit.module.name", true},
    {"tool.hatch.build.include", false},
    {"tool.hatch.build.only-include", false},
    {"tool.hatch.build.packages", false},
    {"tool.hatch.build.targets.wheel.include", false},
    {"tool.hatch.build.targets.wheel.only-include", false},
    {"tool.hatch.build.targets.wheel.packages", false},
    {"tool.maturin.python-packages", true},
    {"tool.pdm.build.includes", false},
    {"tool.poetry.packages", false},
    {"tool.scikit-build.wheel.packages", false},
    {"tool.setuptools.packages", true},
    {"tool.uv.build-backend.module-name", true},
});

// A setting is a string, a list, or a table with them under "include" or "find".
void collect_strings(const toml::node* node, Strings& strings) {
  if (node == nullptr) return;
  if (const auto* text = node->as_string()) strings.push_back(text->get());
  if (const auto* list = node->as_array()) {
    for (const auto& item : *list) collect_strings(&item, strings);
  }
  if (const auto* table = node->as_table()) {
    for (const auto* key : {"include", "find"}) collect_strings(table->get(key), strings);
  }
}

}  // namespace

Strings declared_packages(std::string_view pyproject, const std::string& path) {
  toml::table root;
  try {
    root = toml::parse(pyproject);
  } catch (const toml::parse_error& failure) {
    throw Error(path,
                "is not valid TOML at line " + std::to_string(failure.source().begin.line) + ": " +
                    failure.what(),
                "repair it, or leave the package out with --ignore-editable-packages");
  }
  Strings patterns;
  for (const auto& [key, is_dotted] : kSettings) {
    Strings values;
    collect_strings(root.at_path(key).node(), values);
    for (const auto& value : values) {
      auto pattern =
          is_dotted ? replace_all(trim(before(value, ";")), ".", "/") : normalize("./" + value);
      while (ends_with_any(pattern, {"/*", "/**"})) pattern.resize(pattern.rfind('/'));
      if (!pattern.empty() && !pattern.starts_with('*')) patterns.push_back(std::move(pattern));
    }
  }
  return patterns;
}

}  // namespace envpack
