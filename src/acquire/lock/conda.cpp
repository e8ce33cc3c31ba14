// The locks of conda's packages.
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "envpack/base/path.hpp"
#include "kinds.hpp"
#include "tools.hpp"

namespace envpack {
namespace {

bool is_conda_itself() {
  return name_of(conda_command().back()) == "conda";
}

// The history has the time and the command, and the hashes of rewritten files depend on the folder.
void forget_how_it_was_made(const std::string& folder) {
  const auto records = join(folder, "conda-meta");
  for (const auto& name : list_folder(records)) {
    if (!name.ends_with(".json")) continue;
    auto record = nlohmann::json::parse(read_file(join(records, name)));
    if (!record.contains("paths_data")) continue;
    for (auto& file : record["paths_data"]["paths"]) {
      file.erase("sha256_in_prefix");
      file.erase("size_in_bytes");
      if (!is_any_of(file.value("path_type", ""), {"hardlink", "softlink"})) file.erase("sha256");
    }
    write_file(join(records, name), record.dump(2));
  }
  write_file(join(records, "history"), "");
  std::filesystem::remove(join(folder, ".mambarc"));
}

std::string prepare(Job& job) {
  conda_command();
  const auto text = read_file(job.lock);
  if (job.is_foreign() && (contains(text, "- pip:") || contains(text, "manager: pip"))) {
    throw Error(job.result.lock_file, "lists packages for pip, which cannot run for another CPU",
                "take them from conda-forge, or lock the project with pixi or uv");
  }
  // pip's section may name further files of requirements.
  auto facts = job.spec.python;
  for (const auto word : split(text, " \n\"'")) {
    const auto path = join(parent_of(job.lock), word.starts_with("file:") ? word.substr(5) : word);
    if (word.ends_with(".txt") && is_file(path)) facts += read_file(path);
  }
  return facts;
}

void create_from_settings(Job& job) {
  if (contains(job.spec.python, "/"))
    throw Error(job.spec.python, "is a path, and a conda environment has its own Python",
                "give --python a version");
  Strings arguments{"--file", job.lock};
  if (!job.spec.python.empty()) arguments.push_back("python=" + job.spec.python);
  create_with_conda(job, job.folder, job.target.machine, arguments);
}

void create_from_conda_lock(Job& job) {
  refuse_python_option(job);
  if (is_conda_itself())
    throw Error(job.result.lock_file, "is a conda-lock file, which conda does not read",
                "install micromamba");
  Strings arguments{"--file", job.lock, "--category", "main"};
  append(arguments, job.spec.groups);
  create_with_conda(job, job.folder, job.target.machine, arguments);
}

void create_from_explicit(Job& job) {
  refuse_python_option(job);
  create_with_conda(job, job.folder, job.target.machine, {"--file", job.lock});
}

}  // namespace

void refuse_python_option(const Job& job) {
  if (!job.spec.python.empty())
    throw Error(job.result.lock_file, "fixes the version of Python itself", "leave out --python");
}

std::string conda_platform(const std::string& machine) {
  return machine == "x86_64" ? "linux-64" : "linux-" + machine;
}

void create_with_conda(const Job& job, const std::string& folder, const std::string& machine,
                       const Strings& arguments) {
  // The solver takes this host's glibc for the target's unless it is told otherwise.
  const auto glibc =
      job.target.glibc.empty() && machine != host_machine() ? "2.28" : job.target.glibc;
  auto command = conda_command();
  if (!glibc.empty() && glibc != Target::kNoGlibc)
    command.insert(command.begin(), {"/usr/bin/env", "CONDA_OVERRIDE_GLIBC=" + glibc});
  Strings words{"create", "--yes", "--prefix", folder, "--platform", conda_platform(machine)};
  if (!is_conda_itself()) {
    words.emplace_back("--no-pyc");  // that bytecode would hold the folder's path
  } else if (arguments[0] == "--file" && ends_with_any(arguments[1], {".yml", ".yaml"})) {
    words.insert(words.begin(), "env");
  }
  append(words, arguments);
  run_tool(job, command, words);
  if (list_folder(join(folder, "conda-meta")).size() < 2) {
    throw Error(job.result.lock_file, "has no packages for " + conda_platform(machine),
                "lock it for that platform too");
  }
  forget_how_it_was_made(folder);
}

void match_host_python(Job& job) {
  const auto stdlib = standard_library_of(job.folder);
  if (job.is_foreign() && !stdlib.empty() && job.result.host_python.empty())
    find_host_python(job, std::string(after(name_of(stdlib), "python")));
}

const LockKind kCondaSettings{prepare, create_from_settings, match_host_python};
const LockKind kCondaLock{prepare, create_from_conda_lock, match_host_python, true};
const LockKind kCondaExplicit{prepare, create_from_explicit, match_host_python};

}  // namespace envpack
