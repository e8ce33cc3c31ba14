#include "chunks.hpp"

#include "envpack/base/bytes.hpp"
#include "envpack/base/hash.hpp"

namespace envpack {

ContentKind kind_of_content(std::span<const Slice> slices) {
  std::uint64_t machine_code = 0;
  std::uint64_t other = 0;
  for (const auto& slice : slices) (slice.entry().is_elf ? machine_code : other) += slice.size;
  return machine_code > other ? ContentKind::machine_code : ContentKind::general;
}

std::vector<Chunk> cut_into_chunks(const Tree& tree, std::uint64_t target) {
  constexpr std::uint64_t kHeaderWeight = 768;
  std::vector<Chunk> chunks;
  std::uint64_t filled = 0;
  const auto add = [&](const Slice& slice) {
    if (filled == 0) chunks.emplace_back();
    chunks.back().push_back(slice);
    filled += slice.size + kHeaderWeight;
  };
  std::size_t member = 0;
  for (const auto& item : tree) {
    const auto size = item.second.size();
    if (size > target) {
      for (std::uint64_t offset = 0; offset < size; offset += target) {
        filled = 0;
        add({&item, member, offset, std::min(target, size - offset)});
      }
      filled = 0;
    } else {
      if (filled + size > 2 * target) filled = 0;
      add({&item, member, 0, size});
      // Each member ends its chunk with a chance in proportion to its size.
      const auto draw = value_at<std::uint64_t>(bytes_of(hash_bytes(item.first))) % target;
      if (filled >= target / 4 && draw < size + kHeaderWeight) filled = 0;
    }
    ++member;
  }
  return chunks;
}

}  // namespace envpack
