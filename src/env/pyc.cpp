#include "envpack/env/pyc.hpp"

#include <array>
#include <bit>

#include "envpack/base/bytes.hpp"

namespace envpack {
namespace {

// importlib.util.source_hash: SipHash keyed with the magic number. No library at hand has both
// of the round counts that CPython has used.
std::uint64_t source_hash(std::uint32_t magic, std::string_view source) {
  const bool is_311_or_later = (magic & 0xffff) >= 3450;
  const int word_rounds = is_311_or_later ? 1 : 2;
  const int final_rounds = is_311_or_later ? 3 : 4;
  std::array<std::uint64_t, 4> v{magic ^ 0x736f6d6570736575ULL, 0x646f72616e646f6dULL,
                                 magic ^ 0x6c7967656e657261ULL, 0x7465646279746573ULL};
  const auto mix = [&](int rounds) {
    for (int i = 0; i < rounds; ++i) {
      for (const auto [first, second] : {std::array{13, 16}, std::array{17, 21}}) {
        v[0] += v[1];
        v[2] += v[3];
        v = {v[2], std::rotl(v[1], first) ^ v[0], std::rotl(v[0], 32),
             std::rotl(v[3], second) ^ v[2]};
      }
    }
  };
  for (std::size_t at = 0; at <= source.size(); at += 8) {
    auto word = value_at<std::uint64_t>(source, at);
    if (source.size() - at < 8) word |= std::uint64_t{source.size()} << 56;
    v[3] ^= word;
    mix(word_rounds);
    v[0] ^= word;
  }
  v[2] ^= 0xff;
  mix(final_rounds);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}

}  // namespace

PycHeader timestamp_header(std::uint32_t magic, std::int64_t mtime, std::uint64_t size) {
  return {magic, 0, static_cast<std::uint32_t>(mtime) | size << 32};
}

PycHeader checked_hash_header(std::uint32_t magic, std::string_view source) {
  return {magic, 0b11, source_hash(magic, source)};
}

}  // namespace envpack
