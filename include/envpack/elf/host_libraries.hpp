#pragma once

#include <map>
#include <optional>
#include <string>

#include "envpack/base/text.hpp"

namespace envpack {

// Never bundled: glibc's parts must match the executor's loader, and drivers its kernel.
bool is_glibc_library(std::string_view name);
bool is_driver_library(std::string_view name);

// Whether a file on disk is a library that the loader for this CPU would take.
bool is_loadable(const std::string& path, const std::string& machine);

// The last part of the loader's search: its cache, and then the system's folders.
class HostLibraries {
 public:
  explicit HostLibraries(std::string machine);
  std::optional<std::string> find(const std::string& name) const;

 private:
  std::string machine_;
  std::multimap<std::string, std::string> cache_;
};

}  // namespace envpack
