#pragma once

#include <nettle/sha2.h>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace envpack {

// XXH3-128 in its canonical byte order. It detects accidents; it is not a signature.
using Digest = std::array<unsigned char, 16>;

// Files are hashed in blocks so that threads can share one large file.
constexpr std::size_t kHashBlock = 1 << 20;

Digest hash_bytes(std::string_view bytes);
// A file's hash: that of its only block, or else the hash of its blocks' hashes.
Digest hash_of_blocks(std::span<const Digest> blocks);

// The same hash for content that arrives in pieces of any size.
class FileHasher {
 public:
  // If `is_last` is set, the piece is hashed where it lies instead of being copied first.
  void add(std::string_view bytes, bool is_last = false);
  Digest finish();

 private:
  std::vector<Digest> blocks_;
  std::string partial_;
};

// For the formats and tools that ask for it.
class Sha256 {
 public:
  using Result = std::array<unsigned char, SHA256_DIGEST_SIZE>;
  Sha256() { sha256_init(&state_); }
  Sha256& add(std::string_view bytes);
  Result finish();

 private:
  sha256_ctx state_{};
};

// For bytes that are kept in a file. The second gives nothing if they have been damaged.
std::string with_checksum(std::string_view bytes);
std::optional<std::string_view> without_checksum(std::string_view kept);

std::string to_hex(std::span<const unsigned char> bytes);
std::optional<Digest> digest_from_hex(std::string_view text);

}  // namespace envpack
