#pragma once

// Chunks of deflate data that are compressed apart, yet join into one ordinary stream.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "envpack/base/buffer.hpp"
#include "envpack/base/bytes.hpp"
#include "envpack/base/hash.hpp"

struct libdeflate_compressor;

namespace envpack {

// A last block with nothing in it. It ends a stream of joinable chunks.
constexpr std::string_view kDeflateEnd{"\x03\x00", 2};

// What comes before `size` bytes that are stored as they are, at a byte boundary.
inline std::string stored_header(std::uint16_t size, bool is_last) {
  return bytes_of(is_last) + bytes_of(size) + bytes_of(static_cast<std::uint16_t>(~size));
}

// Machine code is compressed with less effort, because more effort gains only half as much there.
enum class ContentKind : std::uint8_t { general, machine_code };

// One per thread. Levels run from 0 to 9.
class Deflater {
 public:
  explicit Deflater(int level);

  // Appends blocks that end on a byte boundary, none of them marked as the last.
  void compress_joinable(std::string_view raw, Buffer& out,
                         ContentKind kind = ContentKind::general);
  // Appends a complete stream.
  void compress_whole(std::string_view raw, Buffer& out, ContentKind kind = ContentKind::general);
  // A hash that tells whether an older archive's chunks were compressed exactly as this would do
  // it.
  Digest fingerprint();

 private:
  void compress_and_reopen(std::string_view raw, Buffer& out, ContentKind kind);
  void compress_with_isal(std::string_view raw, Buffer& out, bool is_whole);

  int level_;
  std::vector<std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)>>
      compressors_;  // by ContentKind
  Buffer scratch_;
};

// Where a stream's last block starts and ends, in bits.
struct LastBlock {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// For a complete stream that holds `raw`. Nothing if the stream is malformed.
std::optional<LastBlock> find_last_block(std::string_view stream, std::string_view raw,
                                         Buffer& scratch);

// Whether `chunk`, which this changes, is joinable and holds exactly enough to fill `raw`.
bool inflate_joinable(Buffer& chunk, std::span<char> raw);

std::uint32_t crc32_of(std::string_view bytes);
// The CRC of two parts together.
std::uint32_t crc32_joined(std::uint32_t first, std::uint32_t second, std::uint64_t second_size);

}  // namespace envpack
