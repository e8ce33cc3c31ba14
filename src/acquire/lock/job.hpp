// What the steps of a build share.
#pragma once

#include <set>

#include "build.hpp"
#include "envpack/base/error.hpp"
#include "envpack/elf/elf_file.hpp"

namespace envpack {

struct Job {
  const LockSpec& spec;
  Target target;  // it has a CPU
  Reporter& reporter;
  BuiltEnvironment& result;
  std::string scratch{};
  std::string project{};  // the copy of the project's folder, in which every tool runs
  std::string lock{};     // the lock file's copy
  std::string folder{};   // the environment

  bool is_foreign() const { return target.machine != host_machine(); }
  // Where the copy of a path on disk lies.
  std::string copy_of(const std::string& path) const { return scratch + "/copy" + path; }
};

// One kind of lock file.
struct LockKind {
  // Before the cache is asked: checks what it can, and returns what the result depends on besides
  // the lock file, the options and the target.
  std::string (*prepare)(Job&);
  void (*create)(Job&);
  // Runs on a new environment and on one from the cache.
  void (*update)(Job&) = nullptr;
  bool has_groups = false;
  bool has_extras = false;
};

extern const LockKind kUvLock, kPylock, kRequirements, kPoetryLock;  // uv.cpp
extern const LockKind kCondaSettings, kCondaLock, kCondaExplicit;    // conda.cpp
extern const LockKind kPixiLock;                                     // pixi.cpp

// copy_project.cpp. Build backends write into the folder that they build, so they get a copy.
void copy_project(const Job& job, const std::string& folder, const std::string& lock_file);
bool is_project(const std::string& folder);

// share_git.cpp. Makes git say of the copy of this folder what it says of the folder.
void share_git(const Job& job, const std::string& top);

// local_projects.cpp. Installs the project, and those beside it that the lock names, from new
// wheels.
void install_local_projects(Job& job);

// interpreters.cpp. Each sets that field of the result. An empty request means the project's wish.
void find_host_python(Job& job, const std::string& request);
void find_foreign_python(Job& job);

// installed.cpp. The .dist-info folders that pip or uv has written.
std::set<std::string> metadata_folders(const Job& job);
// Runs a command of uv's that installs. Of packages that share a file, the last by name wins.
void install_with_uv(const Job& job, const Strings& arguments);

// uv.cpp. Runs "uv pip install" on the environment, whichever tool made it.
void pip_install(Job& job, const Strings& arguments);

// conda.cpp
void create_with_conda(const Job& job, const std::string& folder, const std::string& machine,
                       const Strings& arguments);
std::string conda_platform(const std::string& machine);
void refuse_python_option(const Job& job);
// For a foreign environment, finds a Python of its version to compile and to build the project
// with.
void match_host_python(Job& job);

// A text in a TOML file by its dotted key; "true" or "false" for a boolean, and "" if it is absent.
std::string toml_value(const std::string& path, std::string_view key);

}  // namespace envpack
