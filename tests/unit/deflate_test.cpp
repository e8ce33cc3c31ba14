#include "envpack/gzip/deflate.hpp"

#include <zlib.h>

#include "gzip/noise.hpp"
#include "support.hpp"

namespace envpack {
namespace {

std::string inflated_by_zlib(std::string stream_bytes, std::size_t size) {
  std::string raw(size + 1, '\0');
  z_stream stream{};
  inflateInit2(&stream, -15);
  stream.next_in = reinterpret_cast<Bytef*>(stream_bytes.data());
  stream.avail_in = static_cast<uInt>(stream_bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(raw.data());
  stream.avail_out = static_cast<uInt>(raw.size());
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0);
  inflateEnd(&stream);
  return raw.substr(0, stream.total_out);
}

// Mixes what makes stored, fixed and dynamic blocks.
std::string random_chunk(Random& random) {
  std::string chunk = "x";
  const std::size_t scale = random.below(3) == 0 ? 40 : 40000;
  for (auto parts = random.below(4); parts > 0; --parts) {
    const auto size = random.below(scale);
    const auto kind = random.below(3);
    chunk += kind == 0 ? random.bytes(size) : random.text(size, kind == 1 ? "aaaaabbc \n" : "z");
  }
  return chunk;
}

TEST(Deflate, ChunksJoinIntoOneStreamAtEveryLevel) {
  for (int level = 0; level <= 9; ++level) {
    Random random(static_cast<unsigned>(level));
    Deflater deflater(level);
    std::string all;
    std::string stream;
    std::uint32_t crc = 0;
    for (int i = 0; i < 60; ++i) {
      const auto chunk = random_chunk(random);
      Buffer packed;
      deflater.compress_joinable(chunk, packed);
      stream += packed.view();
      all += chunk;
      crc = crc32_joined(crc, crc32_of(chunk), chunk.size());
      std::string alone(chunk.size(), '\0');
      ASSERT_TRUE(inflate_joinable(packed, alone)) << level;
      ASSERT_EQ(alone, chunk);
    }
    ASSERT_EQ(inflated_by_zlib(stream.append(kDeflateEnd), all.size()), all) << level;
    EXPECT_EQ(crc, crc32_of(all));
  }
}

// Compressed data at the input's end lands in stored blocks. Its headers are real, and lead to the
// stream's very last byte, so only its content gives it away.
TEST(Deflate, AStreamWithinTheDataIsNotTakenForTheRealOne) {
  Deflater deflater(4);
  for (unsigned seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::string text;
    while (text.size() < 200000)
      text += random.text(random.below(9000) + 3000, random.bytes(random.below(90) + 2));
    Buffer decoy;
    deflater.compress_whole(text.substr(0, 60000), decoy);
    const auto raw = text + std::string(decoy.view());
    Buffer stream;
    deflater.compress_joinable(text, stream);
    const auto start = stream.size() * 8;
    stream.append(
        stored_header(static_cast<std::uint16_t>(decoy.size()), true).append(decoy.view()));
    Buffer scratch;
    const auto found = find_last_block(stream.view(), raw, scratch).value();
    ASSERT_EQ(std::pair(found.start, found.end), std::pair(start, stream.size() * 8)) << seed;
  }
}

TEST(Deflate, NoiseIsFoundWhereItLies) {
  Random random(3);
  const auto text = random.text(50000, "abcdefgh \n");
  const auto raw = text + random.bytes(700000) + text;
  std::size_t found = 0;
  for (const auto noise : find_noise(raw)) {
    EXPECT_GE(noise.begin(), &raw[text.size() - 64]);
    EXPECT_LE(noise.end(), &raw[raw.size() - text.size() + 64]);
    found += noise.size();
  }
  EXPECT_GT(found, 680000);
}

// Each of these passes for noise in a small sample.
TEST(Deflate, WhatOnlyLooksRandomIsStillCompressed) {
  Random random(4);
  const auto block = random.bytes(3001);
  std::string repeated;
  std::string padded;
  std::string counting;
  for (int i = 0; i < 100; ++i) {
    repeated += block;
    padded += random.bytes(1024) + std::string(3072, '\0');
  }
  for (int i = 0; i < 300000; ++i) counting += static_cast<char>(i);
  for (const auto& raw : {repeated, padded, counting}) {
    Buffer packed;
    Deflater(4).compress_joinable(raw, packed);
    EXPECT_LT(packed.size(), raw.size() / 3);
  }
}

TEST(Deflate, ACutOrFinishedStreamIsRefused) {
  const auto raw = Random(1).text(5000, "abc");
  Buffer packed;
  Buffer scratch;
  Deflater(4).compress_whole(raw, packed);
  for (std::size_t size = 0; size < packed.size(); ++size)
    EXPECT_FALSE(find_last_block(packed.view().substr(0, size), raw, scratch));
  std::string out(raw.size(), '\0');
  EXPECT_FALSE(inflate_joinable(packed, out));
}

}  // namespace
}  // namespace envpack
