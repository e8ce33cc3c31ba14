#include "project_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "envpack/base/path.hpp"
#include "envpack/syntax/python_text.hpp"
#include "privacy/privacy.hpp"
#include "scan/packages.hpp"

namespace envpack {
namespace {

// What travels of a folder.
enum class Need : std::uint8_t {
  nothing,
  passage,  // only what lies further down
  modules,  // it may be a namespace package or a heap of files, so its modules but not its data
  top,      // it is on sys.path, and holds packages among other things
  source,   // it is on sys.path, and holds nothing but packages, as src/ does
  package,  // everything
};

bool is_module_file(std::string_view name) {
  return ends_with_any(name, {".py", ".pyc", ".so"}) || contains(name, ".so.");
}

// Python could import from these too, but by custom they are no part of a project's code.
bool is_side_folder(std::string_view name) {
  return is_any_of(lowercase(name), {"data", "datasets", "scripts", "notebooks", "doc", "docs",
                                     "example", "examples", "test", "tests", "benchmarks", "build",
                                     "dist", "tmp", "node_modules"});
}

class ProjectLayout {
 public:
  ProjectLayout(Survey& survey, const Project& project) : project_(project) {
    if (!project.is_editable) return;
    const auto& package = survey.package(project.package);
    name_ = canonical_name(package.name);
    const auto settings = join(project.root, "pyproject.toml");
    if (is_file(settings) && (project.import_folders.contains("") || !project.mapped.empty()))
      declared_ = declared_packages(read_file(settings), settings);
    const auto listed = survey.tree.text_at(package.metadata + "/top_level.txt");
    for (const auto name : split(listed, "\r\n")) listed_.emplace(name);
    const auto entry_points = survey.tree.text_at(package.metadata + "/entry_points.txt");
    for (const auto line : split(entry_points, "\n"))
      imported_.emplace(before(before(trim(after(line, "=")), ":"), "."));
  }

  // Every file asks about its folder, on any thread, and an answer may take a look at the disk.
  Need need_of(std::string_view folder) const {
    const std::lock_guard lock(mutex_);
    if (const auto known = needs_.find(folder); known != needs_.end()) return known->second;
    auto need = decide(folder);
    if (need == Need::nothing &&
        (leads_to(folder, project_.import_folders) || leads_to(folder, project_.mapped)))
      need = Need::passage;
    return needs_[std::string(folder)] = need;
  }

  bool needs_file(std::string_view path) const {
    const auto need = need_of(parent_of(path));
    const auto name = name_of(path);
    return need == Need::package || project_.mapped.contains(path) ||
           (need == Need::source && !name.starts_with('.')) ||
           ((need == Need::top || need == Need::modules) &&
            (is_module_file(name) || is_declared(path)));
  }

  // Returns whether any of them is a side folder that was not needed until now.
  bool add_imports(const Strings& modules) {
    bool needs_more = false;
    for (const auto& module : modules) {
      const std::string top(before(module, "."));
      if (is_side_folder(top) && imported_.insert(top).second) needs_more = true;
    }
    if (needs_more) needs_.clear();
    return needs_more;
  }

 private:
  static bool leads_to(std::string_view folder, const std::set<std::string, std::less<>>& paths) {
    const auto next = paths.lower_bound(folder.empty() ? "" : std::string(folder) + '/');
    return next != paths.end() && below(folder, *next);
  }

  bool has(std::string_view folder, Choices names) const {
    return std::ranges::any_of(
        names, [&](auto name) { return exists(join(join(project_.root, folder), name)); });
  }
  bool is_project(std::string_view folder) const {
    return has(folder, {"pyproject.toml", "setup.py", "setup.cfg", ".git"});
  }

  bool is_declared(std::string_view path) const {
    return canonical_name(replace_all(path, "/", "-")) == name_ ||
           std::ranges::any_of(declared_, [&](const auto& pattern) {
             return glob_match(pattern, std::string(path));
           });
  }

  Need decide(std::string_view folder) const {
    const auto outer = folder.empty() ? Need::nothing : need_of(parent_of(folder));
    const auto name = name_of(folder);
    if (outer == Need::package) return outer;
    if (project_.import_folders.contains(folder))
      return folder.empty() || is_project(folder) ? Need::top : Need::source;
    const bool is_mapped = project_.mapped.contains(folder);
    if (!is_mapped && (outer == Need::nothing || outer == Need::passage || name.starts_with('.')))
      return Need::nothing;
    if (name == "__pycache__") return Need::modules;
    if (has(folder, {"__init__.py"}) ? is_identifier(name) : is_declared(folder))
      return Need::package;
    if (ends_with_any(name, {".egg-info", ".dist-info", ".libs"})) return Need::package;
    if (outer == Need::source && name != "node_modules") return Need::package;
    if (!is_identifier(name) || is_project(folder) ||
        access(join(project_.root, folder).c_str(), R_OK) != 0)
      return Need::nothing;
    // setuptools' automatic discovery lists side folders too, so its word is not enough for those.
    if (outer != Need::modules && is_side_folder(name) && (project_.is_editable || is_project("")))
      return imported_.contains(name) ? Need::modules : Need::nothing;
    return is_mapped || listed_.contains(folder) ? Need::package : Need::modules;
  }

  const Project& project_;
  std::string name_;
  Strings declared_;
  std::set<std::string, std::less<>> listed_;    // by the build backend, as its top-level names
  std::set<std::string, std::less<>> imported_;  // top-level names that its own code imports
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, Need, std::less<>> needs_;
};

class ProjectCopier {
 public:
  ProjectCopier(Survey& survey, const Project& project)
      : survey_(survey), project_(project), layout_(survey, project) {}

  Strings run() {
    survey_.projects[project_.root] = true;
    const auto left_out = survey_.left_out.size();
    do {
      survey_.left_out.resize(left_out);
      walk(project_.root, "");
      imports_ = imports_of_copied_code();
    } while (layout_.add_imports(imports_));
    return finish();
  }

 private:
  std::string_view inner(const std::string& path) const { return *below(project_.place, path); }

  void walk(const std::string& source, const std::string& folder) {
    const auto place = join(project_.place, folder);
    const auto skip_private = skip_private_folders(survey_, source, place);
    add_folder(
        survey_, source, place, Origin::project, [&](std::string_view rest, bool is_real_folder) {
          const auto path = join(folder, rest);
          if (project_.packed_elsewhere.contains(path))
            return std::string("packed in site-packages");
          if (auto reason = skip_private(rest, is_real_folder); !reason.empty()) return reason;
          const auto in_tree = join(project_.place, path);
          const bool travels =
              is_real_folder || (layout_.need_of(parent_of(path)) != Need::package &&
                                 is_folder(join(source, rest)))
                  ? layout_.need_of(path) != Need::nothing ||
                        survey_.filter.may_include_below(in_tree)
                  : layout_.needs_file(path) || survey_.filter.verdict(in_tree, "unneeded").empty();
          return std::string(travels ? "" : withheld::kUnneeded);
        });
    follow_partial_links(place);
  }

  // A link is otherwise copied whole, but only some of what these lead to is needed.
  void follow_partial_links(const std::string& place) {
    Strings links;
    for (const auto* item : survey_.tree.under(place)) {
      const auto& source = item->second.content.source();
      if (item->second.type == EntryType::symlink && is_folder(source) &&
          layout_.need_of(inner(item->first)) != Need::package)
        links.push_back(item->first);
    }
    for (const auto& path : links) {
      const auto target = *real_path(survey_.tree.find(path)->content.source());
      if (survey_.copy_of(target)) continue;
      if (survey_.project_of(target) == nullptr) survey_.projects.emplace(target, false);
      survey_.mounts[target] = path;
      survey_.tree.erase(path);
      walk(target, std::string(inner(path)));
    }
  }

  Strings imports_of_copied_code() {
    Strings modules;
    for (const auto* item : survey_.tree.under(project_.place)) {
      const auto& [path, entry] = *item;
      const bool is_tool = is_any_of(name_of(path), {"setup.py", "conftest.py", "noxfile.py"}) ||
                           name_of(path).starts_with("test_");
      if (!entry.is_file() || !path.ends_with(".py") || is_tool ||
          access(entry.content.source().c_str(), R_OK) != 0)
        continue;
      const auto text = read_all(entry.content);
      std::ranges::move(imports_in(text), std::back_inserter(modules));
      // importlib.import_module("datasets.coco") names a module too.
      for (const auto word : contains(text, "import_module") ? quoted_paths_in(text)
                                                             : std::vector<std::string_view>()) {
        if (contains(word, ".") && !contains(word, "/")) modules.emplace_back(word);
      }
    }
    std::ranges::sort(modules);
    return modules;
  }

  Strings finish() {
    Strings names;
    auto items = survey_.tree.under(project_.place);
    std::ranges::reverse(items);
    for (auto* item : items) {
      const auto path = inner(item->first);
      const bool is_folder = item->second.type == EntryType::folder;
      const auto need = is_folder ? layout_.need_of(path) : Need::nothing;
      if (is_folder && need <= Need::modules && !survey_.tree.has_children(item->first)) {
        survey_.tree.erase(std::string(item->first));
        continue;
      }
      if (need == Need::package) survey_.namespace_packages.insert(item->first);
      const bool is_mapped = project_.mapped.contains(path);
      // Whatever git thinks of it, the build backend has named this module, or the code imports it
      // from a namespace package, as with the output of protoc.
      const bool is_imported =
          path.ends_with(".py") && contains(path, "/") &&
          std::ranges::binary_search(imports_,
                                     replace_all(path.substr(0, path.size() - 3), "/", "."));
      if ((is_mapped || is_imported) && item->second.is_file())
        item->second.origin = Origin::environment;
      if ((is_mapped || project_.import_folders.contains(parent_of(path))) &&
          name_of(path) != "__pycache__")
        names.emplace_back(name_of(path));
    }
    std::ranges::reverse(names);
    survey_.set_owner(project_.place, project_.package);
    return names;
  }

  Survey& survey_;
  const Project& project_;
  ProjectLayout layout_;
  Strings imports_;  // sorted
};

}  // namespace

void copy_project(Survey& survey, const Project& project) {
  const auto names = ProjectCopier(survey, project).run();
  if (!names.empty()) report_copy(survey, project, names);
}

void report_copy(const Survey& survey, const Project& project, const Strings& names) {
  const auto owner = project.is_editable
                         ? "the editable package " + survey.package(project.package).name
                         : "a folder on sys.path";
  survey.reporter.note("copied in the code of " + owner + " from " + project.root + ": " +
                       list_some(names, 12));
}

}  // namespace envpack
