// The interpreter has said what is on sys.path. The .pth files only tell whose each folder is.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "envpack/acquire/acquire.hpp"
#include "envpack/base/path.hpp"
#include "envpack/syntax/python_text.hpp"
#include "import_hooks.hpp"
#include "resolve/resolve.hpp"
#include "scan/packages.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

// The paths that a .pth file or sitecustomize.py spells out, whether or not they exist.
Strings paths_named_by(const Tree& tree, const std::string& file, bool only_plain_lines) {
  const auto text = tree.text_at(file);
  Strings paths;
  for (const auto line : split(without_bom(text), "\r\n")) {
    if (file.ends_with(".pth") && !is_import_line(line)) {
      paths.push_back(folder_of_pth_line(line, tree.follow(file)->content.source()));
    } else if (!only_plain_lines) {
      for (const auto literal : absolute_literals_in(line))
        paths.emplace_back(literal.substr(1, literal.size() - 2));
    }
  }
  std::erase(paths, "");
  return paths;
}

// pip clones "-e git+URL" into the environment's src/. "" if the project lies elsewhere.
std::string place_within(const Survey& survey, const EditableInstall& editable) {
  return std::string(below(survey.environment.prefix, editable.project).value_or(""));
}

class SearchPathResolver {
 public:
  SearchPathResolver(Survey& survey) : survey_(survey), python_(*survey.environment.python) {}

  void run() {
    for (const auto& editable : survey_.editables) add_editable(editable);
    read_start_up_files();
    for (const auto& folder : activated_folders(survey_.environment, "PYTHONPATH"))
      add_entry(folder);
    bool is_before_stdlib = true;
    for (const auto& entry : python_.search_path) {
      const auto real = real_path(entry).value_or(entry);
      if (real == python_.stdlib || real == python_.extensions ||
          is_left_to_executors(survey_, real)) {
        is_before_stdlib = false;
      } else if (const auto place = add_entry(entry);
                 place && !owners_.contains(real) && !below(survey_.environment.prefix, real)) {
        put_on_path(*place, is_before_stdlib);
      }
    }
    for (const auto& editable : survey_.editables) replace_hooks(editable);
    for (const auto& project : projects_) copy(project);
    for (const auto& [source, place] : new_mounts_) survey_.mounts[source] = place;
    if (!computed_lines_.empty())
      survey_.tree.put_file(survey_.site_folders[0] + "/zz-envpack-path.pth", computed_lines_);
    if (std::ranges::count(survey_.import_roots, survey_.site_folders[0]) == 0)
      survey_.import_roots.push_back(survey_.site_folders[0]);
    if (!projects_.empty() || survey_.package_folders.size() > 1) resolve_links(survey_);
  }

 private:
  std::string free_place(const std::string& name) {
    std::string place;
    do {
      const int number = ++uses_[name];
      place = join(layout::kOutsideCode, number == 1 ? name : fmt::format("{}-{}", name, number));
    } while (survey_.tree.has(place) || !places_.insert(place).second);
    return place;
  }

  std::string name_of_package(int package) const {
    return canonical_name(survey_.package(package).name);
  }

  void add_editable(const EditableInstall& editable) {
    editables_[editable.package] = &editable;
    for (const auto& file : editable.files) {
      if (file.ends_with(".egg-link")) survey_.leave_out(file, "its project is copied in");
    }
    if (by_root_.contains(editable.project)) return;
    auto place = place_within(survey_, editable);
    if (place.empty() && editable.project != survey_.environment.prefix)
      place = free_place(name_of_package(editable.package));
    by_root_[editable.project] =
        &projects_.emplace_back(Project{editable.project, place, editable.package, true});
  }

  // Projects may lie inside one another; a path belongs to the innermost.
  Project* editable_project_of(std::string_view path) const {
    for (; path.size() > 1; path = parent_of(path)) {
      if (const auto found = by_root_.find(path); found != by_root_.end()) return found->second;
      if (survey_.mounts.contains(path)) break;
    }
    return nullptr;
  }

  void read_start_up_files() {
    for (const auto& folder : python_.site_folders) owners_.emplace(folder, kNoPackage);
    for (const auto& folder : survey_.site_folders) {
      for (const auto* item : survey_.tree.children(folder)) {
        const auto& [file, entry] = *item;
        if (!file.ends_with(".pth") && name_of(file) != "sitecustomize.py") continue;
        for (const auto& path : paths_named_by(survey_.tree, file, false))
          owners_.emplace(real_path(path).value_or(path), entry.package);
        for (const auto& path : paths_named_by(survey_.tree, file, true))
          check_present(path, entry.package);
      }
    }
  }

  void check_present(const std::string& path, int owner) const {
    if (exists(path)) return;
    // easy-install.pth is shared, and belongs to no package.
    const auto* project = owner == kNoPackage ? editable_project_of(path) : nullptr;
    const auto editable =
        editables_.find(project != nullptr && project->root == path ? project->package : owner);
    if (editable != editables_.end()) throw editable_is_gone(survey_, *editable->second, path);
  }

  // Returns where the tree will have the entry; nothing if it stays out.
  std::optional<std::string> add_entry(const std::string& entry) {
    const auto real = real_path(entry).value_or(entry);
    if (survey_.off_limits.contains(real)) return std::nullopt;
    const int owner = owners_.contains(real) ? owners_[real] : kNoPackage;
    auto* project = editable_project_of(real);
    auto place = survey_.copy_of(real);
    if (project != nullptr && is_folder(real)) {
      const std::string inner(*below(project->root, real));
      project->import_folders.insert(inner);
      place = join(project->place, inner);
    } else if (!place) {
      const bool is_editable = editables_.contains(owner);
      place = free_place(is_editable ? name_of_package(owner) : "path");
      if (is_folder(real)) {
        projects_.push_back({real, *place, owner, is_editable, {""}});
      } else {
        place = join(*place, name_of(real));  // a zip or an egg
        add_copy(survey_, real, *place, Origin::environment);
      }
    }
    if (!below(survey_.environment.prefix, real)) {
      new_mounts_[real] = new_mounts_[normalize(entry)] = *place;
    }
    if (roots_.insert(*place).second) survey_.import_roots.push_back(*place);
    return place;
  }

  // For a folder that start-up code computes, so that no path in a file can be rewritten.
  void put_on_path(const std::string& place, bool is_first) {
    computed_lines_ += fmt::format(
        "import os, sys; p = os.path.join(sys.prefix, os.fsdecode({})); p in sys.path or "
        "sys.path.{}p)\n",
        python_bytes(place), is_first ? "insert(0, " : "append(");
  }

  void replace_hooks(const EditableInstall& editable) {
    const std::string site(parent_of(survey_.package(editable.package).metadata));
    if (std::ranges::count(survey_.site_folders, site) == 0) return;
    auto& project = *by_root_.at(editable.project);
    std::string lines;
    for (const auto& folder : replace_import_hooks(survey_, editable, project)) {
      const auto place = join(project.place, folder);
      lines += "./" + relative_path(site, place) + '\n';
      if (roots_.insert(place).second) survey_.import_roots.push_back(place);
    }
    // Such a hook is asked only after all of sys.path, so this file's name sorts last.
    const auto file = fmt::format("{}/zzz-envpack-{}.pth", site, name_of_package(editable.package));
    if (!lines.empty()) survey_.tree.put_file(file, lines).package = editable.package;
  }

  void copy(const Project& project) {
    const bool is_wanted =
        !project.import_folders.empty() || !project.mapped.empty() ||
        (is_folder(project.root) && survey_.filter.may_include_below(project.place));
    const bool is_inside = below(survey_.environment.prefix, project.root).has_value();
    if (project.place.empty()) return;  // the environment is the project's own folder
    if (!is_wanted) return;
    if (is_inside) survey_.tree.erase(project.place);
    copy_project(survey_, project);
  }

  Survey& survey_;
  const Interpreter& python_;
  std::deque<Project> projects_;
  std::map<std::string, Project*, std::less<>> by_root_;  // those of editable installs
  std::map<int, const EditableInstall*> editables_;       // by package
  std::map<std::string, int>
      owners_;  // each path that start-up files name, with that file's package
  std::map<std::string, int> uses_;
  std::set<std::string> places_;
  std::set<std::string> roots_;
  std::map<std::string, std::string> new_mounts_;
  std::string computed_lines_;
};

}  // namespace

void resolve_search_path(Survey& survey) {
  if (survey.environment.python) SearchPathResolver(survey).run();
}

void leave_out_editables(Survey& survey) {
  for (auto& editable : std::exchange(survey.editables, {})) {
    survey.off_limits.insert(editable.project);  // easy-install.pth still names it
    for (const auto& file : editable.files) {
      for (const auto& path :
           file.ends_with(".pth") ? paths_named_by(survey.tree, file, false) : Strings())
        survey.off_limits.insert(real_path(path).value_or(path));
    }
    editable.files.push_back(place_within(survey, editable));
    for (const auto& file : editable.files) survey.leave_out(file, "--ignore-editable-packages");
    survey.reporter.note("left out the editable package " + survey.package(editable.package).name);
  }
}

}  // namespace envpack
