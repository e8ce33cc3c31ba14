#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "envpack/base/path.hpp"
#include "package_sources.hpp"
#include "scan/packages.hpp"

namespace envpack {
namespace {

// The distributions that the packer's Python sees besides the environment's, each with its folder.
std::map<std::string, std::string> packers_own(const Interpreter& python) {
  std::map<std::string, std::string> found;
  const auto search_path = variable("PYTHONPATH") + ":" + python.user_site;
  for (const auto part : split(search_path, ":")) {
    const std::string folder(part);
    if (access(folder.c_str(), R_OK) != 0) continue;
    for (const auto& name : list_folder(folder)) {
      const auto distribution = distribution_named_by(name);
      if (distribution) found.emplace(canonical_name(distribution->name), folder);
    }
  }
  return found;
}

Strings required_names(std::string_view metadata) {
  Strings names;
  for (const auto line : split(before(metadata, "\n\n"), "\n")) {
    if (!line.starts_with("Requires-Dist:") || contains(after(line, ";"), "extra")) continue;
    const auto requirement = trim(after(line, ":"));
    names.push_back(canonical_name(requirement.substr(0, requirement.find_first_of(" [(<>=!~;@"))));
  }
  return names;
}

}  // namespace

void check_requirements(Survey& survey) {
  if (!survey.environment.python) return;
  auto outside = packers_own(*survey.environment.python);
  std::map<std::string, std::string> distributions;
  for (const auto& folder : survey.package_folders) {
    for (const auto* item : survey.tree.children(folder)) {
      if (const auto distribution = distribution_named_by(name_of(item->first))) {
        distributions.emplace(distribution->name, item->first);
        outside.erase(canonical_name(distribution->name));
      }
    }
  }
  if (outside.empty()) return;
  for (const auto& [name, path] : distributions) {
    for (const auto& required : required_names(survey.tree.text_at(path + "/METADATA"))) {
      const auto found = outside.find(required);
      if (found == outside.end()) continue;
      survey.reporter.warn(
          fmt::format("{} requires {}, which only {} has and which is not packed; install it in "
                      "the environment",
                      name, required, found->second));
      outside.erase(found);
    }
  }
}

}  // namespace envpack
