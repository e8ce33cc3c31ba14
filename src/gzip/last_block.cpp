// zlib reports where blocks start as it inflates. Inflating every chunk whole would cost far more
// than the join is worth, so it starts near the end, at a bit that looks like the start of a block.

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "envpack/gzip/deflate.hpp"

namespace envpack {
namespace {

constexpr std::size_t kWindow = 32 << 10;
constexpr std::size_t kShortestTail = 1 << 10;
constexpr std::size_t kLongestTail = 128 << 10;

// Inflates from one bit of a stream to its last byte, as if `history` had come before. Nothing if
// that fails, or gives more than `most` bytes.
std::optional<LastBlock> inflate_from(std::string_view stream, std::uint64_t start,
                                      std::string_view history, std::size_t most, Buffer& output) {
  z_stream state{};
  if (inflateInit2(&state, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> closer(&state, inflateEnd);
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<const Bytef*>(text.data());
  };
  if (!history.empty())
    inflateSetDictionary(&state, bytes(history), static_cast<uInt>(history.size()));
  const auto skipped = static_cast<int>(start % 8);
  inflatePrime(&state, 8 - skipped, bytes(stream)[start / 8] >> skipped);
  state.next_in = bytes(stream) + start / 8 + 1;
  state.avail_in = static_cast<uInt>(stream.size() - start / 8 - 1);
  output.clear();
  state.next_out = reinterpret_cast<Bytef*>(output.extend(most + 1).data());
  state.avail_out = static_cast<uInt>(most + 1);
  // After each block, data_type has bit 7 set, bit 6 if it was the last, and the unused bits below.
  while (inflate(&state, Z_BLOCK) == Z_OK && (state.data_type & 128) != 0) {
    const auto end =
        (stream.size() - state.avail_in) * 8 - static_cast<unsigned>(state.data_type & 63);
    if ((state.data_type & 64) != 0) {
      output.truncate(state.total_out);
      const bool is_whole = (end + 7) / 8 == stream.size() && output.size() <= most;
      return is_whole ? std::optional(LastBlock{start, end}) : std::nullopt;
    }
    start = end;
  }
  return std::nullopt;
}

// A dynamic block's header starts with the lengths of a small code, three bits each, and every
// string of bits must start with one of its codes. This is the share of them, in 128ths, that four
// cover.
constexpr auto kShares = [] {
  std::array<std::uint16_t, 1 << 12> shares{};
  for (unsigned lengths = 1; lengths < shares.size(); ++lengths)
    shares[lengths] =
        static_cast<std::uint16_t>(shares[lengths >> 3] + ((128U >> (lengths & 7)) & 127));
  return shares;
}();

bool looks_like_header(std::string_view stream, std::uint64_t position) {
  const auto bits_at = [&](std::uint64_t bit) {
    return value_at<std::uint64_t>(stream, bit / 8) >> bit % 8;
  };
  const auto count = (bits_at(position + 13) & 15) + 4;
  const auto lengths = bits_at(position + 17) & ((std::uint64_t{1} << 3 * count) - 1);
  const auto share = [&](unsigned part) { return kShares[lengths >> 12 * part & 0xfff]; };
  return share(0) + share(1) + share(2) + share(3) + share(4) == 128;
}

// A start counts only if inflating from it gives exactly the end of `raw`. The first pass finds how
// much that is, and so which bytes of `raw` the second may refer back to.
std::optional<LastBlock> check_start(std::string_view stream, std::uint64_t start,
                                     std::string_view raw, Buffer& output) {
  const auto most = raw.size() - kWindow;
  if (!inflate_from(stream, start, raw.substr(0, kWindow), most, output)) return std::nullopt;
  const auto tail = raw.substr(raw.size() - output.size());
  const auto last =
      inflate_from(stream, start, raw.substr(most - tail.size(), kWindow), most, output);
  return output.view() == tail && tail.size() >= kShortestTail ? last : std::nullopt;
}

}  // namespace

std::optional<LastBlock> find_last_block(std::string_view stream, std::string_view raw,
                                         Buffer& scratch) {
  if (stream.empty()) return std::nullopt;
  constexpr std::size_t kStride = 6;
  const auto longest = raw.size() > 2 * kWindow ? std::min(stream.size(), kLongestTail) : 0;
  for (auto tail = kShortestTail; tail <= longest; tail += kStride) {
    const auto bits = value_at<std::uint64_t>(stream, stream.size() - tail);
    // A dynamic block's second and third bits are 0 and 1.
    for (auto starts = ~bits >> 1 & bits >> 2 & ((1ULL << 8 * kStride) - 1); starts != 0;
         starts &= starts - 1) {
      const auto start =
          (stream.size() - tail) * 8 + static_cast<unsigned>(std::countr_zero(starts));
      if (!looks_like_header(stream, start)) continue;
      if (const auto last = check_start(stream, start, raw, scratch)) return last;
    }
  }
  return inflate_from(stream, 0, {}, raw.size(), scratch);
}

}  // namespace envpack
