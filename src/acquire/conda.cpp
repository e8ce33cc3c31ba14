#include "envpack/base/file.hpp"
#include "envpack/base/path.hpp"
#include "kinds.hpp"

namespace envpack {
namespace {

constexpr std::string_view kScripts = "etc/conda/activate.d";

// Only a base install keeps a package cache and other environments inside itself.
bool is_base_install(const std::string& prefix) {
  for (const auto* sign : {"condabin", "pkgs/urls.txt", "pkgs/urls", "pkgs/cache"}) {
    if (exists(join(prefix, sign))) return true;
  }
  const auto envs = join(prefix, "envs");
  for (const auto& name : list_folder(envs)) {
    if (is_folder(join(envs, name + "/conda-meta"))) return true;
  }
  return false;
}

}  // namespace

void identify_conda(Environment& environment) {
  environment.kind = "conda";
  environment.prefix_variable = "CONDA_PREFIX";
  environment.stub_aliases = {"bin/conda-unpack"};
  const auto add_file = [&](const std::string& file) {
    if (is_file(join(environment.prefix, file))) environment.activation_files.push_back(file);
  };
  for (const auto& name : list_folder(join(environment.prefix, kCondaVariables)))
    add_file(join(kCondaVariables, name));
  add_file(std::string(kCondaState));
  for (const auto& name : list_folder(join(environment.prefix, kScripts))) {
    if (name.ends_with(".sh")) add_file(join(kScripts, name));
  }
  if (is_base_install(environment.prefix)) environment.caches = {"pkgs", "envs"};
}

}  // namespace envpack
