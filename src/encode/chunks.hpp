#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "envpack/gzip/deflate.hpp"
#include "envpack/model/tree.hpp"

namespace envpack {

// A whole member, or for a large file a part of it that starts and ends at a hash block's edge.
struct Slice {
  const Tree::Item* item = nullptr;
  std::size_t member = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  const std::string& path() const { return item->first; }
  const Entry& entry() const { return item->second; }
  bool is_first() const { return offset == 0; }
  bool is_last() const { return offset + size == entry().size(); }
};

// Slices that are compressed together. Each chunk can be made, reused and extracted by itself.
using Chunk = std::vector<Slice>;

// Whether most of the bytes are machine code.
ContentKind kind_of_content(std::span<const Slice> slices);

// Cuts a tree into chunks of about `target` bytes, a multiple of the hash block. A hash of each
// path decides where to cut, so that a change to one package leaves the other packages' chunks as
// they were.
std::vector<Chunk> cut_into_chunks(const Tree& tree, std::uint64_t target);

}  // namespace envpack
