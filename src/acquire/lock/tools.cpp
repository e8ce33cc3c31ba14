#include "tools.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"

namespace envpack {
namespace {

// The wheel's extra puts uv beside envpack, in a venv that need not be active.
std::optional<std::string> find_tool(const std::string& name) {
  const auto self = real_path("/proc/self/exe").value_or("");
  return find_program(name, variable("PATH") + ':' + std::string(parent_of(self)));
}

// pixi can fetch the others, so its users need nothing else.
Strings through_pixi(const std::string& name, const std::string& hint) {
  if (const auto pixi = find_tool("pixi")) return {*pixi, "exec", "--", name};
  throw Error(name, "is needed to build the environment, and is not on PATH", hint);
}

std::string hint_for(std::string_view message) {
  const auto says = [&](Choices phrases) {
    return std::ranges::any_of(phrases, [&](auto phrase) { return contains(message, phrase); });
  };
  if (says({"needs to be updated", "not up-to-date", "changed significantly"}))
    return "the lock is stale: update it with the tool that made it, and commit it";
  if (says({"no binary distribution", "wheel for the current platform", "no usable wheels",
            "no wheels", "matching platform tag", "The built wheel"})) {
    return "a package has no wheel for the target's CPU and glibc: lock a version that has one, or "
           "leave out --target, so that the archive carries a newer glibc";
  }
  return "mend what the tool reports, and run envpack again";
}

}  // namespace

Strings uv_command() {
  if (const auto uv = find_tool("uv")) return {*uv};
  return through_pixi("uv", "install it, for example with: pip install 'envpack[uv]'");
}

Strings conda_command() {
  for (const auto* name : {"micromamba", "mamba", "conda"}) {
    if (const auto found = find_tool(name)) return {*found};
  }
  for (const auto* name : {"MAMBA_EXE", "CONDA_EXE"}) {
    if (is_file(variable(name))) return {variable(name)};
  }
  return through_pixi("micromamba", "install micromamba, mamba or conda");
}

Strings pixi_command() {
  if (const auto pixi = find_tool("pixi")) return {*pixi};
  throw Error("pixi", "is needed to read pixi.lock, and is not on PATH", "install pixi");
}

std::string run_tool(const Job& job, Strings command, const Strings& arguments) {
  const std::string tool(
      std::ranges::count(arguments, "--from=poetry") > 0 ? "poetry" : name_of(command.back()));
  append(command, arguments);
  // Of the user's settings, only those that would choose another environment or its form are
  // dropped.
  auto variables = all_variables();
  std::erase_if(variables, [](const auto& text) {
    return is_any_of(before(text, "="),
                     {"VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_SUBDIR", "UV_PROJECT", "UV_WORKING_DIR",
                      "UV_PROJECT_ENVIRONMENT", "UV_COMPILE_BYTECODE", "UV_FROZEN", "UV_DEV",
                      "UV_SYSTEM_PYTHON", "PIXI_PROJECT_MANIFEST", "PIXI_ENVIRONMENT_NAME",
                      "PIXI_FROZEN", "PYTHONPATH", "PYTHONHOME", "FORCE_COLOR", "CPPFLAGS"});
  });
  append(variables, {"NO_COLOR=1", "PYTHONDONTWRITEBYTECODE=1", "PYTHONNOUSERSITE=1",
                     "UV_PROJECT_ENVIRONMENT=" + job.folder});
  // A compiler would write the copy's path into the project's extension modules.
  const auto mapping =
      shell_quote(job.project) == job.project ? " -ffile-prefix-map=" + job.project + "=." : "";
  variables.push_back("CPPFLAGS=" + variable("CPPFLAGS") + mapping);
  const auto outcome =
      Process({.arguments = command, .variables = variables, .folder = job.project}).wait();
  if (outcome.status == 0) return outcome.output.read_all();
  const auto message = replace_all(outcome.message(), job.copy_of(""), "");
  throw Error(job.result.lock_file, fmt::format("{} failed: {}", tool, message), hint_for(message));
}

Strings repeated(const std::string& flag, const Strings& values) {
  Strings words;
  for (const auto& value : values) words.push_back(fmt::format("{}={}", flag, value));
  return words;
}

void append(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace envpack
