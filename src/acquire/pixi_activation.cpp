#include "pixi_activation.hpp"

#include <nlohmann/json.hpp>

#include "envpack/base/error.hpp"
#include "envpack/base/file.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"
#include "envpack/base/text.hpp"

namespace envpack {

Strings pixi_hook_arguments(const std::string& environment) {
  return {"shell-hook",   "--shell=bash",       "--frozen",
          "--no-install", "--change-ps1=false", "--environment=" + environment};
}

ProjectActivation read_pixi_hook(std::string_view hook, const std::string& folder) {
  std::string settings;
  std::string lines;
  for (const auto line : split(hook, "\n")) {
    // Scripts may read pixi's own variables, but a job has no use for them.
    if (line.starts_with("export PIXI_")) {
      settings.append(after(line, " ")) += '\n';
    } else if (line.starts_with("export ")
                   ? !starts_with_any(after(line, " "), {"PATH=", "CONDA_"})
                   : line.starts_with(". ") && !contains(line, "/etc/conda/activate.d/")) {
      lines.append(line) += '\n';
    }
  }
  if (lines.empty()) return {};
  return {folder, "cd " + shell_quote(folder) + '\n' + settings + lines};
}

ProjectActivation find_pixi_activation(const std::string& prefix, Reporter& reporter) {
  const auto record = join(prefix, "conda-meta/pixi");
  const auto facts =
      nlohmann::json::parse(is_file(record) ? read_file(record) : "", nullptr, false);
  const auto manifest = facts.is_object() ? facts.value("manifest_path", "") : "";
  if (!is_file(manifest) || !contains(read_file(manifest), "activation")) return {};

  const auto pixi =
      find_program("pixi", std::string(parent_of(variable("PIXI_EXE"))) + ':' + variable("PATH") +
                               ':' + join(variable("HOME"), ".pixi/bin"));
  if (!pixi) {
    reporter.warn(
        manifest +
        " sets variables on activation, which are not recorded, since pixi is not on PATH");
    return {};
  }
  const std::string folder(parent_of(manifest));
  auto arguments = pixi_hook_arguments(facts.value("environment_name", "default"));
  arguments.insert(arguments.begin(), *pixi);
  arguments.push_back("--manifest-path=" + manifest);
  // pixi fills in variables that the manifest names, so it is given none of the packer's.
  const auto outcome =
      Process({.arguments = arguments, .variables = inherited({"HOME", "PATH"}), .folder = folder})
          .wait();
  if (outcome.status != 0)
    throw Error(manifest, "pixi failed: " + outcome.message(),
                "check that pixi shell-hook works in that folder");
  return read_pixi_hook(outcome.output.read_all(), folder);
}

}  // namespace envpack
