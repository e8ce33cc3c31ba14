#include <algorithm>

#include "envpack/base/path.hpp"
#include "envpack/elf/elf_file.hpp"
#include "resolve/resolve.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

void copy_first_present(Survey& survey, const Strings& sources, std::string_view path,
                        const Skip& skip = {}) {
  const auto source = std::ranges::find_if(sources, exists);
  if (source != sources.end() && survey.tree.follow(path) == nullptr)
    add_copy(survey, *source, std::string(path), Origin::base, skip);
}

// Tcl and Tk are partly scripts, which they also look for in lib/ beside the program's bin/.
void add_tcl_scripts(Survey& survey, const Interpreter& python) {
  for (const auto& module : list_folder(python.extensions)) {
    if (!module.starts_with("_tkinter.")) continue;
    const auto content = Content::of_file(join(python.extensions, module));
    const auto elf = read_elf(ContentReader(content)).value_or(ElfFile());
    for (const auto& needed : elf.needed) {
      if (!starts_with_any(needed.text, {"libtcl8", "libtk8", "libtcl9"})) continue;
      // Tk 9's library is named libtcl9tk9.0.so.
      const auto stem = before(needed.text, ".so").substr(3);
      const auto name = contains(stem, "tk") ? stem.substr(stem.find("tk")) : stem;
      Strings sources;
      for (const auto& folder : Strings{join(python.base_prefix, "lib"), "/usr/share/tcltk",
                                        "/usr/share", "/usr/lib", "/usr/local/lib"}) {
        if (exists(join(join(folder, name), name.starts_with("tk") ? "tk.tcl" : "init.tcl")))
          sources.push_back(join(folder, name));
      }
      copy_first_present(
          survey, sources, join(layout::kLibraries, name), [](std::string_view path, bool) {
            return std::string(is_any_of(path, {"demos", "tzdata"}) ? "not needed to run Tcl" : "");
          });
    }
  }
}

// A conda base's packages open its libraries by name, and those read their settings, plug-ins and
// data from folders beside them. No file says which, so all but the base's own tools' come along.
void add_rest_of_conda_base(Survey& survey, const Interpreter& python) {
  if (!survey.environment.sees_system_packages ||
      !is_folder(join(python.base_prefix, "conda-meta")))
    return;
  for (const std::string_view top : {"etc", "fonts", "lib", "share"}) {
    for (const auto& name : list_folder(join(python.base_prefix, top))) {
      const auto path = join(top, name);
      const auto source = join(python.base_prefix, path);
      if (!exists(source) || survey.tree.has(path) || name.starts_with("python") ||
          is_any_of(name,
                    {"cmake", "conda", "doc", "gtk-doc", "info", "man", "pkgconfig", "profile.d"}))
        continue;
      if (top != "lib" || is_folder(source)) {
        add_copy(survey, source, path, Origin::environment);
      } else if (contains(name, ".so") && !name.starts_with("libpython") &&
                 is_elf(File(source).read_at(0, 4))) {
        survey.wanted_libraries.push_back(source);
      }
    }
  }
}

}  // namespace

void resolve_runtime_data(Survey& survey) {
  if (!survey.bundles_python()) return;
  const auto& python = *survey.environment.python;
  if (python.base_prefix == survey.environment.prefix) return;

  // A base with a store of its own, such as conda, passes it on. The host's is only a last resort.
  const bool base_has_store = std::ranges::any_of(python.base_spellings, [&](const auto& base) {
    return below(base, python.ca_file).has_value();
  });
  if (base_has_store) {
    copy_first_present(survey, {python.ca_file}, layout::kCertificates);
  } else if (!python.ca_file.empty()) {
    copy_first_present(survey, {python.ca_file, join(python.ca_folder, "ca-certificates.crt")},
                       layout::kHostCertificates);
  }

  add_tcl_scripts(survey, python);
  const auto wheels = normalize(python.pip_wheels);
  if (const auto path = below(python.base_prefix, wheels))
    copy_first_present(survey, {wheels}, *path);

  auto zones = python.time_zone_folders;
  zones.emplace_back("/usr/share/zoneinfo");
  copy_first_present(survey, zones, layout::kTimeZones, [](std::string_view path, bool) {
    const bool unused = path == "posix" || path == "right" || path == "localtime";
    return std::string(unused ? "not a time zone's name" : "");
  });

  Strings terminals;
  for (const auto& base : python.base_spellings) terminals.push_back(join(base, layout::kTerminfo));
  terminals.insert(terminals.end(), {"/lib/terminfo", "/usr/share/terminfo"});
  copy_first_present(survey, terminals, layout::kTerminfo);
  add_rest_of_conda_base(survey, python);
}

}  // namespace envpack
