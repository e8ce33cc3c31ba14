#include <isa-l.h>
#include <libdeflate.h>
#include <zstd.h>

#include <array>
#include <new>

#include "envpack/base/bytes.hpp"
#include "envpack/base/error.hpp"
#include "envpack/gzip/deflate.hpp"
#include "noise.hpp"

namespace envpack {
namespace {

struct Engine {
  bool is_isal;
  int level;
  int level_for_machine_code = level;
};

// From level 4 up, each is about as small as gzip's level of that number.
constexpr std::array<Engine, 10> kEngines{{
    {false, 0},
    {true, 2},
    {true, 3},
    {false, 1},
    {false, 4, 2},
    {false, 5},
    {false, 6},
    {false, 7},
    {false, 8},
    {false, 9},
}};

const Engine& engine_for(int level) {
  return kEngines.at(static_cast<std::size_t>(level));
}

std::size_t room_for(std::size_t raw_size) {
  return raw_size + raw_size / 64 + 1024;
}

void store(std::string_view raw, Buffer& out) {
  while (!raw.empty()) {
    const auto size = static_cast<std::uint16_t>(std::min<std::size_t>(raw.size(), 0xffff));
    out.append(stored_header(size, false));
    out.append(raw.substr(0, size));
    raw.remove_prefix(size);
  }
}

}  // namespace

Deflater::Deflater(int level) : level_(level) {
  const auto& engine = engine_for(level);
  if (engine.is_isal) return;
  for (const int setting : {engine.level, engine.level_for_machine_code}) {
    if (!compressors_.emplace_back(libdeflate_alloc_compressor(setting),
                                   libdeflate_free_compressor))
      throw std::bad_alloc();
  }
}

void Deflater::compress_with_isal(std::string_view raw, Buffer& out, bool is_whole) {
  isal_zstream stream;
  isal_deflate_stateless_init(&stream);
  stream.level = static_cast<std::uint32_t>(engine_for(level_).level);
  stream.level_buf_size = stream.level == 2 ? ISAL_DEF_LVL2_DEFAULT : ISAL_DEF_LVL3_DEFAULT;
  scratch_.clear();
  stream.level_buf = reinterpret_cast<std::uint8_t*>(scratch_.extend(stream.level_buf_size).data());
  stream.flush = is_whole ? NO_FLUSH : FULL_FLUSH;
  stream.end_of_stream = is_whole ? 1 : 0;
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(raw.data()));
  stream.avail_in = static_cast<std::uint32_t>(raw.size());
  const auto room = out.extend(room_for(raw.size()));
  stream.next_out = reinterpret_cast<std::uint8_t*>(room.data());
  stream.avail_out = static_cast<std::uint32_t>(room.size());
  if (isal_deflate_stateless(&stream) != COMP_OK) throw Error({}, "ISA-L failed to compress");
  out.truncate(out.size() - stream.avail_out);
}

void Deflater::compress_whole(std::string_view raw, Buffer& out, ContentKind kind) {
  if (compressors_.empty()) return compress_with_isal(raw, out, true);
  const auto room = out.extend(room_for(raw.size()));
  const auto size = libdeflate_deflate_compress(compressors_[static_cast<std::size_t>(kind)].get(),
                                                raw.data(), raw.size(), room.data(), room.size());
  if (size == 0) throw Error({}, "libdeflate failed to compress");
  out.truncate(out.size() - room.size() + size);
}

// libdeflate always ends its stream. So the last block loses its mark, and an empty stored block
// follows: three zero bits, zeros up to the byte's end, and a length of 0 with its complement.
void Deflater::compress_and_reopen(std::string_view raw, Buffer& out, ContentKind kind) {
  if (raw.empty()) return;
  const auto start = out.size();
  compress_whole(raw, out, kind);
  const auto last = find_last_block(out.view().substr(start), raw, scratch_);
  if (!last || start + (last->end + 7) / 8 != out.size())
    throw Error({}, "libdeflate wrote a malformed stream");
  auto* stream = reinterpret_cast<unsigned char*>(out.data() + start);
  stream[last->start / 8] &= static_cast<unsigned char>(~(1U << (last->start % 8)));
  const auto used_bits = last->end % 8;
  if (used_bits != 0) stream[last->end / 8] &= static_cast<unsigned char>((1U << used_bits) - 1);
  if (used_bits == 0 || used_bits > 5) out.append({"\0", 1});
  out.append({"\0\0\xff\xff", 4});
}

void Deflater::compress_joinable(std::string_view raw, Buffer& out, ContentKind kind) {
  if (compressors_.empty()) return compress_with_isal(raw, out, false);
  const auto* done = raw.begin();
  for (const auto noise : find_noise(raw)) {
    compress_and_reopen({done, noise.begin()}, out, kind);
    store(noise, out);
    done = noise.end();
  }
  compress_and_reopen({done, raw.end()}, out, kind);
}

// The output can also depend on the CPU and on how a library was built, so a sample is compressed
// too.
Digest Deflater::fingerprint() {
  std::string sample;
  for (std::uint64_t i = 0; sample.size() < (128 << 10); ++i) {
    sample += i % 5 == 0 ? bytes_of(i * i * i) : std::to_string(i * i % (i / 3 + 7)) + " and ";
  }
  for (int i = 0; i < 1000; ++i) sample += bytes_of(hash_bytes(bytes_of(i)));  // noise
  Buffer out;
  out.append(ENVPACK_VERSION " " LIBDEFLATE_VERSION_STRING +
             bytes_of(std::array{ISAL_VERSION, ZSTD_VERSION_NUMBER, level_}));
  for (const auto kind : {ContentKind::general, ContentKind::machine_code})
    compress_joinable(sample, out, kind);
  return hash_bytes(out.view());
}

}  // namespace envpack
