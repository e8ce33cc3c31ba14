#include "fitting.hpp"

#include <fmt/format.h>

namespace envpack {
namespace {

// An environment with its own interpreter takes only a few libraries from the host, such as X11.
std::string remedy_for_host_files(const Image& image, const Strings& paths) {
  const auto& python = image.environment.python;
  if (python && python->base_prefix != image.environment.prefix) {
    return "pack on the target's system, or use a conda environment, which brings its own "
           "libraries";
  }
  std::string remedy = "pack on the target's system, or leave those to the executors with";
  for (const auto& path : paths) remedy += " --exclude " + shell_quote(path);
  return remedy;
}

}  // namespace

void check_glibc(const Image& image, const Target& target) {
  if (target.glibc.empty()) return;
  Strings packaged;
  Strings unpackaged;
  for (const auto& [path, version] : image.glibc_needs) {
    if (version_less(target.glibc, version))
      (image.tree.find(path)->package == kNoPackage ? unpackaged : packaged).push_back(path);
  }
  if (packaged.empty() && unpackaged.empty()) return;
  Strings causes;
  Strings remedies;
  if (!packaged.empty()) {
    causes.push_back("the packages " + list_some(image.owners_of(packaged), 30));
    remedies.push_back(fmt::format(
        "install builds for the older glibc (pip: --platform manylinux_{}_{} with --only-binary; "
        "conda: CONDA_OVERRIDE_GLIBC={})",
        replace_all(target.glibc, ".", "_"), image.platform.machine, target.glibc));
  }
  if (!unpackaged.empty()) {
    causes.push_back("the interpreter or libraries from this host: " + list_some(unpackaged));
    remedies.push_back(remedy_for_host_files(image, unpackaged));
  }
  throw Error(image.environment.prefix,
              fmt::format("needs glibc {}, and the target has {}, because of {}",
                          image.platform.glibc, target.glibc, fmt::join(causes, "; and ")),
              fmt::format("{}", fmt::join(remedies, "; ")));
}

}  // namespace envpack
