#include <fmt/format.h>

#include <unistd.h>
#include <algorithm>
#include "envpack/base/path.hpp"
#include "envpack/syntax/shebang.hpp"
#include "privacy/privacy.hpp"
#include "resolve/resolve.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

// Every name of the interpreter in bin/ becomes a link to bin/python, so it is stored once.
void link_aliases(Survey& survey, const Interpreter& python) {
  const auto real = real_path(python.command);
  const auto size = Content::of_file(python.command).size();
  Strings aliases;
  for (const auto* item : survey.tree.children("bin")) {
    const auto& [path, entry] = *item;
    const bool is_alias = entry.is_file()
                              ? is_python_name(name_of(path)) && entry.content.size() == size
                              : real_path(entry.content.source()) == real;
    if (is_alias) aliases.push_back(path);
  }
  for (const auto& path : aliases) survey.tree.put_link(path, "python");
}

void add_standard_library(Survey& survey, const Interpreter& python) {
  const auto home = survey.tree.resolve(python.stdlib_layout).value_or(python.stdlib_layout);
  const bool wants_tests = survey.filter.asks_for(home + "/test");
  add_folder(
      survey, python.stdlib, home, Origin::base, [&](std::string_view path, bool) -> std::string {
        if (is_any_of(name_of(path), {"test", "tests", "idle_test"}) && !wants_tests)
          return "the standard library's own tests";
        if (path == "site-packages" || path == "dist-packages" || path == "EXTERNALLY-MANAGED" ||
            path == "sitecustomize.py" || source_of_bytecode(path) == "sitecustomize.py") {
          return "belongs to the base installation";
        }
        if (contains(name_of(path), ".opt-") && path.ends_with(".pyc"))
          return "bytecode for python -O";
        const bool is_for_linking =
            path.starts_with("config-") && name_of(path).starts_with("libpython");
        return is_for_linking ? "only for linking against Python" : "";
      });
  if (is_folder(python.extensions) && !below(python.stdlib, python.extensions)) {
    add_folder(survey, python.extensions, home + "/lib-dynload", Origin::base);
  }
  // Programs that embed Python, such as Jep and PyFlink, load this.
  if (const auto path = join(layout::kLibraries, name_of(python.libpython));
      !python.libpython.empty() && !survey.tree.has(path))
    add_copy(survey, python.libpython, path, Origin::base);
  // Cython, Triton and others compile against these at run time.
  if (is_folder(python.headers)) {
    const auto headers = join("include", name_of(python.headers));
    add_folder(survey, python.headers, headers, Origin::base);
    if (is_file(python.platform_header))
      add_copy(survey, python.platform_header, headers + "/pyconfig.h", Origin::base);
  }
}

bool holds_distributions(const std::string& folder) {
  return folder.ends_with("-packages") ||
         (access(folder.c_str(), R_OK) == 0 &&
          std::ranges::any_of(list_folder(folder),
                              [](const auto& name) { return name.ends_with(".dist-info"); }));
}

// Installed packages may lie outside the environment: the base's with --system-site-packages, the
// project's under "uv run --with", or those of "pip install --target". They are copied whole.
void add_package_folders(Survey& survey, const Interpreter& python) {
  const auto own =
      survey.locate(python.site_packages).value_or("lib/" + python.folder_name + "/site-packages");
  survey.site_folders = survey.package_folders = {own};
  std::string lines;
  for (const auto& entry : python.search_path) {
    const auto folder = real_path(entry).value_or(entry);
    const bool is_site = std::ranges::count(python.site_folders, folder) > 0;
    if ((!is_site && !holds_distributions(folder)) || is_left_to_executors(survey, folder))
      continue;
    auto place = survey.copy_of(folder);
    if (!place) {
      place = fmt::format("{}/system-{}", layout::kOutsideCode, survey.package_folders.size());
      add_folder(survey, folder, *place, Origin::environment,
                 skip_private_folders(survey, folder, *place));
      if (is_site)
        lines += fmt::format(
            "import os, site, sys; site.addsitedir(os.path.join(sys.prefix, '{}'))\n", *place);
    }
    if (std::ranges::count(survey.package_folders, *place) > 0) continue;
    survey.package_folders.push_back(*place);
    if (is_site) survey.site_folders.push_back(*place);
  }
  if (!lines.empty()) survey.tree.put_file(own + "/zz-envpack-system.pth", lines);
}

// Without "home", CPython looks for its standard library around the executable. The file also
// keeps ~/.local out of sys.path, which is why conda environments get one too.
void write_pyvenv_cfg(Survey& survey, const Interpreter& python) {
  const auto& outside = survey.python_prefix;
  const bool system_site = !outside.empty() && survey.environment.sees_system_packages;
  survey.tree.put_file("pyvenv.cfg",
                       (outside.empty() ? "" : "home = " + join(outside, "bin") + '\n') +
                           fmt::format("include-system-site-packages = {}\nversion = {}\n",
                                       system_site, python.version));
}

// Debian's site and sysconfig use dist-packages unless sys.prefix differs from sys.base_prefix, as
// it did in the source. A trailing slash restores the difference. The site module may go on to add
// the folder itself, so it must learn of this through its own set of known paths.
void keep_debian_on_site_packages(Survey& survey) {
  survey.tree.put_file(
      "lib/python3/dist-packages/envpack.pth",
      fmt::format("import os, site, sys; sys.base_prefix = sys.prefix + '/'; "
                  "site.addsitedir(os.path.join(sys.prefix, '{}'), locals().get('known_paths'))\n",
                  survey.site_folders[0]));
}

}  // namespace

bool is_left_to_executors(const Survey& survey, const std::string& folder) {
  const auto& python = *survey.environment.python;
  return !survey.bundles_python() && survey.environment.sees_system_packages &&
         !below(survey.environment.prefix, folder) && below(python.base_prefix, folder);
}

void resolve_interpreter(Survey& survey) {
  const auto& environment = survey.environment;
  const auto& outside = survey.python_prefix;
  const bool has_base = environment.python && environment.python->base_prefix != environment.prefix;
  if (!outside.empty() && !has_base) {
    throw Error(environment.prefix, "has no base interpreter for --python-prefix to replace",
                "leave the option out: it is for virtual environments");
  }
  if (!environment.python) return;
  const auto& python = *environment.python;
  if (has_base) link_aliases(survey, python);
  if (!outside.empty()) {
    survey.tree.put_link(layout::kPython, join(outside, "bin/" + python.folder_name));
  } else if (has_base) {
    add_copy(survey, python.executable, std::string(layout::kPython), Origin::base);
    resolve_links(survey);  // the folders that get the base's files may themselves be links
    add_standard_library(survey, python);
  } else if (!survey.tree.has(layout::kPython)) {
    survey.tree.put_link(layout::kPython, std::string(name_of(python.command)));
  }
  if (!below(environment.prefix, python.site_packages)) resolve_links(survey);
  add_package_folders(survey, python);
  write_pyvenv_cfg(survey, python);
  if (python.needs_venv_for_site && outside.empty()) keep_debian_on_site_packages(survey);
}

}  // namespace envpack
