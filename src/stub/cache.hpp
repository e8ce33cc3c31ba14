#pragma once

// Folders that are made once on a host, from an archive or an extracted tree, and then shared.

#include <functional>
#include <string>

namespace envpack {

struct CacheRequest {
  std::string key;
  // Makes the folder at this path, so that it appears whole or not at all.
  std::function<void(const std::string&)> make;
  bool prefers_job_folder = false;  // which Spark or YARN removes when the job ends
};

// The folder for this key, from the first cache that has it or can take it. Processes that ask at
// once wait for one of them. Making an entry also removes those that have long been unused.
std::string cached_folder(const CacheRequest& request);

}  // namespace envpack
