#include <algorithm>

#include "envpack/base/path.hpp"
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
}

}  // namespace envpack
