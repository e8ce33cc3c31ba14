// Builds an environment from a lock file, in the cache. The user's own tools resolve and install.
#pragma once

#include "envpack/acquire/acquire.hpp"
#include "envpack/cache/cache.hpp"

namespace envpack {

struct BuiltEnvironment {
  CachedFolder folder;
  std::vector<CachedFolder> bases;  // the interpreters that had to be fetched
  std::string name;
  std::string lock_file;
  ProjectActivation activation;
  std::string host_python;     // one of the environment's version that runs here
  std::string foreign_python;  // for another CPU, the one that takes a venv's place in the archive
};

BuiltEnvironment build_from_lock(const LockSpec& spec, const Target& target, Reporter& reporter);

// The names of the files that --from would choose among.
Strings lock_files_in(const std::string& folder);

}  // namespace envpack
