// pixi installs only into the project, and only for its own CPU. So it is asked what the lock
// holds, and micromamba and uv install exactly that.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <filesystem>
#include "../pixi_activation.hpp"
#include "envpack/base/path.hpp"
#include "tools.hpp"

namespace envpack {
namespace {

std::string conda_list(const Job& job) {
  return join(job.scratch, "explicit.txt");
}

std::string pypi_list(const Job& job) {
  return join(job.scratch, "requirements.txt");
}

std::string prepare(Job& job) {
  refuse_python_option(job);
  if (job.spec.groups.size() > 1)
    throw Error(job.result.lock_file, "has environments, not groups",
                "give --group one environment's name");
  auto environment = job.spec.groups.empty() ? "default" : job.spec.groups[0];
  const auto listing = run_tool(job, pixi_command(),
                                {"list", "--locked", "--no-install", "--json", "--platform",
                                 conda_platform(job.target.machine), "--environment", environment});
  std::string conda = "@EXPLICIT\n";
  std::string pypi;
  for (const auto& package : nlohmann::json::parse(listing)) {
    const auto text = [&](const char* key) {
      return package.contains(key) && package[key].is_string() ? package[key].get<std::string>()
                                                               : "";
    };
    const auto url = text("url");
    if (text("kind") == "conda") {
      if (!is_url(url))
        throw Error(text("name"), "is a conda package that pixi builds from source",
                    "publish it to a channel");
      conda += fmt::format("{}#{}\n", url, text("sha256").empty() ? text("md5") : text("sha256"));
    } else if (!is_url(url)) {
      pypi += join("./", url) + '\n';
    } else {
      pypi +=
          fmt::format("{} @ {}{}\n", text("name"), url.starts_with("direct+") ? url.substr(7) : url,
                      text("sha256").empty() ? "" : " --hash=sha256:" + text("sha256"));
    }
  }
  write_file(conda_list(job), conda);
  write_file(pypi_list(job), pypi);
  // The scripts are run later, when the copy is gone.
  const auto hook = run_tool(job, pixi_command(), pixi_hook_arguments(environment));
  job.result.activation = read_pixi_hook(replace_all(hook, job.copy_of(""), ""),
                                         std::string(parent_of(job.result.lock_file)));
  return environment;
}

void create(Job& job) {
  create_with_conda(job, job.folder, job.target.machine, {"--file", conda_list(job)});
  match_host_python(job);
  if (!read_file(pypi_list(job)).empty()) pip_install(job, {"--no-deps", "-r", pypi_list(job)});
}

}  // namespace

const LockKind kPixiLock{prepare, create, match_host_python, true};

}  // namespace envpack
