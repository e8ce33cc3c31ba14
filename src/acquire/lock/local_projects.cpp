// The cache is by lock, so the user's own code in it may be old. Each run therefore installs that
// again, from the copy, and then takes the copy's path out of what the installer recorded.
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "envpack/base/path.hpp"
#include "envpack/syntax/shebang.hpp"
#include "tools.hpp"

namespace envpack {
namespace {

using Json = nlohmann::json;

// What a local project's direct_url.json says once this run has settled it.
constexpr std::string_view kSettledUrl = "file:///project";

struct Distribution {
  std::string metadata;
  std::string project{};  // for a local one, its folder
  bool is_fresh = false;  // this run has installed it from a wheel
};

std::vector<Distribution> installed_by_pip(const Job& job) {
  std::vector<Distribution> found;
  for (const auto& metadata : metadata_folders(job)) {
    auto& distribution = found.emplace_back(Distribution{metadata});
    if (!is_file(metadata + "/direct_url.json")) continue;
    const auto origin = Json::parse(read_file(metadata + "/direct_url.json"));
    if (!origin.contains("dir_info")) continue;
    const auto url = origin.value("url", "");
    const auto top = url == kSettledUrl ? job.project : percent_decode(after(url, "file://"));
    // A conda package's own metadata may name the folder in which it was built.
    const auto project = normalize(join(top, origin.value("subdirectory", "")));
    if (!is_project(project)) continue;
    distribution.project = project;
    distribution.is_fresh = url != kSettledUrl && below(job.scratch, project) &&
                            !origin["dir_info"].value("editable", false);
  }
  return found;
}

// As uv has it, a project is a package if it says how it is built.
bool is_package(const std::string& folder) {
  const auto settings = join(folder, "pyproject.toml");
  const auto choice =
      toml_value(settings, "tool.uv.package") + toml_value(settings, "tool.poetry.package-mode");
  return choice.empty() ? is_file(join(folder, "setup.py")) ||
                              !toml_value(settings, "build-system.requires[0]").empty()
                        : choice.starts_with("true");
}

// Gives a script the interpreter by name, in place of its path in the cache or the host's Python.
void settle_script(const std::string& path) {
  const auto start = is_file(path) ? File(path).read_at(0, kShebangBytes) : "";
  const auto shebang = parse_shebang(start);
  if (!shebang || !shebang->program.starts_with('/') ||
      !is_python_name(name_of(shebang->program)) || !shebang->arguments.empty())
    return;
  write_file(path, "#!/usr/bin/env python\n" + read_file(path).substr(shebang->length));
  std::filesystem::permissions(path, std::filesystem::perms{0755});
}

// Metadata has the whole path of a wheel file, and of a local project that a Poetry project needs.
std::string without_copys_path(const Job& job, std::string text) {
  std::string stand_in = "/project";
  for (std::string_view folder = job.project; below(job.scratch, folder);
       folder = parent_of(folder)) {
    text = replace_all(text, std::string(folder) + '/', stand_in + '/');
    stand_in += "/..";
  }
  return text;
}

void settle(const Job& job, const Distribution& distribution) {
  const auto& metadata = distribution.metadata;
  const auto old = is_file(metadata + "/RECORD") ? read_file(metadata + "/RECORD") : "";
  std::string record;
  for (const auto line : split(old, "\r\n")) {
    const std::string path(before(line, ","));
    const auto on_disk = normalize(join(parent_of(metadata), path));
    if (is_in_bytecode_folder(path) ||
        (parent_of(on_disk) == metadata &&
         is_any_of(name_of(path), {"uv_cache.json", "uv_build.json"}))) {
      std::filesystem::remove(on_disk);
    } else if (parent_of(on_disk) == join(job.folder, "bin")) {
      settle_script(on_disk);
      record += path + ",,\n";
    } else if (on_disk == metadata + "/direct_url.json" && !distribution.project.empty()) {
      const auto way = below(job.scratch, distribution.project)
                           ? relative_path(job.project.substr(1), distribution.project.substr(1))
                           : distribution.project;
      write_file(
          on_disk,
          Json{{"url", kSettledUrl}, {"dir_info", Json::object()}, {"subdirectory", way}}.dump());
      record += path + ",,\n";
    } else if ((on_disk == metadata + "/METADATA" && !distribution.project.empty()) ||
               on_disk == metadata + "/direct_url.json") {
      write_file(on_disk, without_copys_path(job, read_file(on_disk)));
      record += path + ",,\n";
    } else {
      record.append(line) += '\n';
    }
  }
  if (record != old) write_file(metadata + "/RECORD", record);
}

}  // namespace

void install_local_projects(Job& job) {
  std::set<std::string> stale;
  if (is_package(job.project)) stale.insert(job.project);
  for (const auto& distribution : installed_by_pip(job)) {
    if (!distribution.project.empty()) stale.insert(distribution.project);
    if (distribution.is_fresh) stale.erase(distribution.project);
  }
  if (!stale.empty()) {
    Strings arguments{"--no-deps", "--reinstall"};
    arguments.insert(arguments.end(), stale.begin(), stale.end());
    pip_install(job, arguments);
  }
  for (const auto& distribution : installed_by_pip(job)) settle(job, distribution);
}

}  // namespace envpack
