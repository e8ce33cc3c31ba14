#include "envpack/base/hash.hpp"

#include <xxhash.h>

#include <bit>
#include <charconv>
#include "envpack/base/bytes.hpp"

namespace envpack {

Digest hash_bytes(std::string_view bytes) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data(), bytes.size()));
  return std::bit_cast<Digest>(canonical);
}

Digest hash_of_blocks(std::span<const Digest> blocks) {
  if (blocks.size() == 1) return blocks[0];
  return hash_bytes({reinterpret_cast<const char*>(blocks.data()), blocks.size_bytes()});
}

void FileHasher::add(std::string_view bytes, bool is_last) {
  while (!bytes.empty()) {
    const auto piece = bytes.substr(0, kHashBlock - partial_.size());
    bytes.remove_prefix(piece.size());
    if (piece.size() == kHashBlock || (is_last && partial_.empty())) {
      blocks_.push_back(hash_bytes(piece));
    } else if (partial_.append(piece).size() == kHashBlock) {
      blocks_.push_back(hash_bytes(partial_));
      partial_.clear();
    }
  }
}

Digest FileHasher::finish() {
  if (!partial_.empty()) blocks_.push_back(hash_bytes(partial_));
  const auto digest = hash_of_blocks(blocks_);
  blocks_.clear();
  partial_.clear();
  return digest;
}

Sha256& Sha256::add(std::string_view bytes) {
  sha256_update(&state_, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  return *this;
}

Sha256::Result Sha256::finish() {
  Result digest{};
  sha256_digest(&state_, digest.size(), digest.data());
  return digest;
}

std::string with_checksum(std::string_view bytes) {
  return bytes_of(hash_bytes(bytes)).append(bytes);
}

std::optional<std::string_view> without_checksum(std::string_view kept) {
  if (kept.size() < sizeof(Digest)) return std::nullopt;
  const auto bytes = kept.substr(sizeof(Digest));
  return value_at<Digest>(kept) == hash_bytes(bytes) ? std::optional(bytes) : std::nullopt;
}

std::string to_hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(bytes.size() * 2, '0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text[2 * i] = kDigits[bytes[i] >> 4];
    text[2 * i + 1] = kDigits[bytes[i] & 15];
  }
  return text;
}

std::optional<Digest> digest_from_hex(std::string_view text) {
  Digest digest{};
  if (text.size() != digest.size() * 2) return std::nullopt;
  for (std::size_t i = 0; i < digest.size(); ++i) {
    const auto pair = text.substr(i * 2, 2);
    if (std::from_chars(pair.begin(), pair.end(), digest[i], 16).ptr != pair.end()) return {};
  }
  return digest;
}

}  // namespace envpack
