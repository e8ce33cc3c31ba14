#pragma once

#include <map>
#include <optional>
#include <string>

#include <vector>
#include "envpack/base/text.hpp"

namespace envpack {

// Where an editable install's import hook finds a module or a data file.
struct Redirect {
  std::string path;    // where a normal install would put it, below site-packages
  std::string source;  // a file or folder on disk
  bool is_built = false;
};

struct ImportHook {
  std::vector<Redirect> redirects;
  bool merges_folders = false;  // one package's files come from its source and from its build
  std::string stale_file;       // a built file that is older than its sources
};

// What an environment's Python says about itself. Paths are absolute and free of links.
struct Interpreter {
  std::string command;      // the environment's own bin/python, which may be a link
  std::string compiler;     // a Python of this version that runs here; "" if none is known
  Strings variables;        // those with which it is run while packing
  std::string executable;   // the real program
  std::string version;      // 3.11.7
  std::string folder_name;  // python3.11, or python3.13t
  std::string base_prefix;
  Strings base_spellings;  // other names of the base, unless it is the system's
  std::string stdlib;
  std::string stdlib_layout;  // where the program expects it below a prefix: lib/python3.11
  std::string extensions;     // lib-dynload
  std::string headers;
  std::string platform_header;  // the real pyconfig.h, where the one in `headers` only forwards
  std::string libpython;        // the shared library, which the program itself may not use
  std::string site_packages;
  Strings search_path;   // sys.path
  Strings site_folders;  // the folders whose .pth files it reads, the system's included
  std::string user_site;
  bool needs_venv_for_site = false;  // Debian: only virtual environments use site-packages
  std::string cache_tag;             // cpython-311
  std::string ca_file;
  std::string ca_folder;
  std::string pip_wheels;  // where a distribution keeps ensurepip's wheels
  Strings time_zone_folders;
  std::map<std::string, ImportHook> import_hooks;  // by the module that installs each
};

// A variable's value as texts and names in turn, with a NUL between them. Each name stands for that
// variable's value on the executor, and the empty name for the environment's location.
using ValueTemplate = std::string;

struct Variable {
  ValueTemplate value;
  ValueTemplate value_if_set{};  // if not empty, it applies when all that it names are set

  bool operator==(const Variable&) const = default;
};

using Variables = std::map<std::string, Variable>;

// Activation that the environment's project adds, as pixi's do. It follows the environment's own.
struct ProjectActivation {
  std::string folder{};  // "" if there is none
  std::string script{};  // lines of sh, which may source the project's files
};

// What one file of the environment does when the environment is activated.
struct ActivationStep {
  std::string file;     // below the prefix, or "" for the project's script
  Variables changes{};  // those that it sets to something new
  Strings removals{};
  std::string trace{};  // for a script, the commands that it ran and the errors that they gave
};

struct Environment {
  std::string kind;  // for people to read: later stages never branch on it
  std::string name;
  std::string prefix;   // absolute, and free of links
  Strings spellings;    // every name of the prefix that its files may hold
  Strings caches;       // folders that are not part of it
  std::string machine;  // its interpreter's CPU
  // If envpack has built it: the lock file, and the folders in the cache that hold it and its base.
  std::string lock_file;
  Strings built_folders;
  bool sees_system_packages = false;
  Strings stub_aliases;         // other names that its users know the stub by
  std::string prefix_variable;  // VIRTUAL_ENV or CONDA_PREFIX
  Strings activation_files;     // those that set variables, in order
  ProjectActivation project_activation;
  std::vector<ActivationStep> activation;
  Strings library_path;  // LD_LIBRARY_PATH, once the packer's shell has activated it
  Variables variables;   // those of activation that may travel
  std::optional<Interpreter> python;

  // Whether a path on disk belongs to a base interpreter that is not the system's.
  bool is_of_base(std::string_view path) const;
};

}  // namespace envpack
