#pragma once

#include <map>
#include <mutex>

#include "chunks.hpp"
#include "envpack/model/manifest.hpp"
#include "envpack/prefix/prefix.hpp"

namespace envpack {

// Reads slices for the sinks, hashing and searching each block while it is in the CPU's cache.
class SliceReader {
 public:
  SliceReader(const Tree& tree, Strings spellings);

  // Fills `buffer` and returns a hash of it. Any thread may call this, once for each slice.
  Digest read(const Slice& slice, std::span<char> buffer);
  // Adds the records and the fixups once every slice is loaded.
  void complete(Manifest& manifest, const PrefixJudge& judge, unsigned threads);

 private:
  // Kept only for files that span slices or hold the prefix.
  struct Details {
    const Tree::Item* item = nullptr;
    std::vector<Digest> blocks;
    Findings findings;
  };

  const Tree& tree_;
  Strings spellings_;
  std::vector<Digest> hashes_;
  std::mutex mutex_;
  std::map<std::size_t, Details> details_;
};

}  // namespace envpack
