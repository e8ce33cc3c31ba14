#pragma once

#include <optional>
#include <string>

#include "envpack/cache/cache.hpp"
#include "envpack/model/file_facts.hpp"

namespace envpack {

// What one pack of an environment leaves in the cache for the next: facts about its files, and
// bytecode. A cache that fails only costs time, so nothing here throws.
class SavedWork {
 public:
  // Loads the facts. A small environment gets no entry in the cache, unless it is to be compiled.
  SavedWork(std::string prefix, bool compiles, FileFacts& facts);

  // "" if there is no entry.
  std::string bytecode_folder() const;
  void save_facts();

 private:
  std::string prefix_;
  FileFacts& facts_;
  std::optional<CachedFolder> folder_;
};

}  // namespace envpack
