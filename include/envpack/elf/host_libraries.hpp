#pragma once

#include <map>
#include <optional>
#include <string>

#include "envpack/base/text.hpp"

namespace envpack {

// Neither is bundled like other libraries: glibc's parts must match the loader, and drivers the
// kernel.
bool is_glibc_library(std::string_view name);
bool is_driver_library(std::string_view name);

// Whether a file on disk is a library that the loader for this CPU would take.
bool is_loadable(const std::string& path, const std::string& machine);

// The last part of the loader's search: its cache, and then the system's folders.
class HostLibraries {
 public:
  explicit HostLibraries(std::string machine);
  // The file name that ctypes.util.find_library() gives for a short name such as "magic", or "".
  std::string full_name_of(const std::string& short_name) const;
  std::optional<std::string> find(const std::string& name) const;

 private:
  std::string machine_;
  std::multimap<std::string, std::string> cache_;
};

}  // namespace envpack
