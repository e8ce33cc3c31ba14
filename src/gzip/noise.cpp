#include "noise.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "envpack/base/buffer.hpp"

namespace envpack {
namespace {

constexpr std::size_t kStride = 4 << 10;
constexpr std::size_t kSample = 64;
constexpr std::size_t kShortest = 2 * kStride;  // storing a shorter stretch saves too little time
constexpr std::size_t kLongest = 64 * kStride;

// A sample of 64 random bytes has about 57 different values. Machine code and text have far fewer.
bool looks_random(std::string_view sample) {
  std::array<bool, 256> seen{};
  std::size_t repeats = 0;
  for (const unsigned char byte : sample) repeats += std::exchange(seen[byte], true) ? 1 : 0;
  return sample.size() - repeats >= 49;
}

// Data can look random in every sample and still repeat itself. A trial with zstd's fastest level
// finds that out, and takes very little time on data that really is random.
bool gains_nothing(std::string_view bytes) {
  Buffer scratch;
  const auto room = scratch.extend(ZSTD_compressBound(bytes.size()));
  const auto size = ZSTD_compress(room.data(), room.size(), bytes.data(), bytes.size(), 1);
  return ZSTD_isError(size) == 0 && size >= bytes.size() - bytes.size() / 200;
}

}  // namespace

std::vector<std::string_view> find_noise(std::string_view raw) {
  const auto is_random_at = [&](std::size_t at) {
    return at + kSample <= raw.size() && looks_random(raw.substr(at, kSample));
  };
  std::vector<std::string_view> found;
  for (std::size_t start = 0, size = 0; start < raw.size(); start += std::max(size, kStride)) {
    size = 0;
    if (!is_random_at(start)) continue;
    while (size < kLongest && is_random_at(start + size + kStride)) size += kStride;
    const auto stretch = raw.substr(start, size);
    if (size >= kShortest && gains_nothing(stretch)) found.push_back(stretch);
  }
  return found;
}

}  // namespace envpack
