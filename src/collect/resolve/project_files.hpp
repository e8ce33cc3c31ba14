#pragma once

// Copies the code of a project, with its data, from among its notebooks, data sets and builds.

#include <set>
#include <string>

#include "survey.hpp"

namespace envpack {

// A folder of the user's that code is imported from. The sets hold paths below `root`. The copy
// keeps the project's layout, so that code finds an included file where it found it before.
struct Project {
  std::string root;   // on disk, and free of links
  std::string place;  // in the tree
  int package = kNoPackage;
  bool is_editable = false;
  std::set<std::string, std::less<>> import_folders{};    // those on sys.path
  std::set<std::string, std::less<>> mapped{};            // packages and modules that a hook finds
  std::set<std::string, std::less<>> packed_elsewhere{};  // those that are in site-packages by now
};

void copy_project(Survey& survey, const Project& project);

// Names what was copied, for a person to check.
void report_copy(const Survey& survey, const Project& project, const Strings& names);

// Patterns for the paths that a pyproject.toml declares as packages. `path` names it in errors.
Strings declared_packages(std::string_view pyproject, const std::string& path);

}  // namespace envpack
