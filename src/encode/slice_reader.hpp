#pragma once

#include <map>
#include <mutex>

#include "chunks.hpp"
#include "envpack/base/buffer.hpp"
#include "envpack/model/file_facts.hpp"
#include "envpack/model/manifest.hpp"
#include "envpack/prefix/prefix.hpp"

namespace envpack {

// Reads slices for the sinks, hashing and searching each block while it is in the CPU's cache.
class SliceReader {
 public:
  SliceReader(const Tree& tree, Strings spellings, FileFacts& facts);

  // Fills `buffer` and returns a hash of it. Any thread may call this, for slices of its own.
  Digest read(const Slice& slice, std::span<char> buffer);
  // The same hash. The slice is not read if an earlier pack has read it and found no prefix.
  Digest hash(const Slice& slice, Buffer& scratch);
  // Adds the records and the fixups once every slice is loaded.
  void complete(Manifest& manifest, const PrefixJudge& judge, unsigned threads);

 private:
  // Kept only for files that span slices or hold the prefix.
  struct Details {
    const Tree::Item* item = nullptr;
    std::vector<Digest> blocks;
    std::map<std::uint64_t, Findings> findings;  // by offset, since a slice may be read twice
    bool has_sites = false;
  };

  std::string question_for(const Slice& slice, std::uint64_t offset) const;
  Digest record(const Slice& slice, const std::vector<Digest>& blocks, const Findings& findings);

  const Tree& tree_;
  FileFacts& facts_;
  std::string question_;
  Strings spellings_;
  std::vector<Digest> hashes_;
  std::mutex mutex_;
  std::map<std::size_t, Details> details_;
};

}  // namespace envpack
