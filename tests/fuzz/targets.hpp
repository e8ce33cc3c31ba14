#pragma once

// Each parser that the project wrote, driven by arbitrary bytes. The unit tests replay what the
// fuzzer has found through the same functions.

#include <map>

#include "encode/oci/blobs.hpp"
#include "envpack/base/bytes.hpp"
#include "envpack/base/error.hpp"
#include "envpack/elf/edit.hpp"
#include "envpack/gzip/deflate.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/manifest/parts.hpp"
#include "envpack/prefix/prefix.hpp"
#include "envpack/unpack/extract.hpp"
#include "text_targets.hpp"

namespace envpack::fuzz {

inline void elf(std::string_view bytes) {
  const Content content{std::string(bytes)};
  const ContentReader reader(content);
  const auto file = read_elf(reader);
  if (!file) return;
  defined_versions(reader);
  auto stripped = content;
  stripped.apply(strip_debug(reader, *file));
  auto edited = content;
  edited.apply(set_search_path(reader, *file, {"$ORIGIN/../lib"}));
  read_elf(ContentReader(stripped));
  read_elf(ContentReader(edited));
}

// Whatever a chunk holds, also bytes that look like deflate's own, it must join and read back.
inline void deflate(std::string_view bytes) {
  std::string raw;
  for (int i = 0; raw.size() < 70000; ++i) raw += std::to_string(i * i);
  raw += bytes;
  Buffer packed;
  Deflater(4).compress_joinable(raw, packed);
  std::string read(raw.size(), '\0');
  require(inflate_joinable(packed, read) && read == raw);
}

// A fuzzer cannot guess checksums, so they are made to fit. The input is a count, that many rows,
// and tar bytes; a row's sizes are taken modulo what there is, unless it asks to lie.
inline std::string archive_from(std::string_view bytes) {
  const std::size_t count = value_at<std::uint8_t>(bytes) % 4 + 1;
  auto tar = bytes.substr(std::min(bytes.size(), 1 + count * 16));
  std::string archive(kGzipHeader);
  std::uint32_t crc = 0;
  std::uint64_t total = 0;
  const auto store = [&](std::string_view raw, std::uint32_t continues) {
    const auto size = static_cast<std::uint16_t>(raw.size());
    const auto packed = stored_header(size, false) + std::string(raw);
    archive += packed;
    return ChunkRow{static_cast<std::uint32_t>(packed.size()),
                    size,
                    crc32_of(raw),
                    continues,
                    {},
                    hash_bytes(packed)};
  };
  const auto account = [&](const ChunkRow& row) {
    crc = crc32_joined(crc, row.crc, row.raw_size);
    total += row.raw_size;
    return bytes_of(row);
  };
  std::string rows;
  for (std::size_t i = 0; i < count; ++i) {
    const auto wish = value_at<std::array<std::uint32_t, 4>>(bytes, 1 + i * 16);
    const auto raw = tar.substr(0, wish[0] % 60000);
    tar.remove_prefix(raw.size());
    auto row = store(raw, wish[1] % 2);
    if (wish[2] % 8 == 1) row.raw_size = wish[3];
    if (wish[2] % 8 == 2) row.packed_size = wish[3];
    rows += account(row);
  }
  rows.resize(kTarBlock);
  Locator locator{{}, archive.size(), count, value_at<std::uint8_t>(bytes) / 4U % 5, {}, {}};
  Locator::kMagic.copy(locator.magic.data(), locator.magic.size());
  locator.index = store(std::string(tar.substr(0, kTarBlock)) + rows, 0);
  account(locator.index);
  return archive + gzip_ending(locator, crc, total);
}

inline void index(std::string_view bytes) {
  auto file =
      File::in_memory(bytes.starts_with(kGzipHeader) ? std::string(bytes) : archive_from(bytes));
  if (const auto locator = ChunkedGzip::find_locator(file))
    verify_archive(members_of({std::move(file), *locator}, 1));
}

inline void manifest(std::string_view bytes) {
  const auto parsed = parse_manifest(bytes, "fuzz");
  const auto text = write_manifest(parsed);
  require(write_manifest(parse_manifest(text, "fuzz")) == text);
  const Content content{std::string(bytes)};
  for (const auto& fixup : parsed.fixups) {
    if (const auto splices =
            move_prefix(ContentReader(content), fixup, parsed.prefixes, {}, "/new")) {
      Content(content).apply(*splices);
    }
  }
}

inline void zstd_index(std::string_view bytes) {
  auto file = File::in_memory(bytes);
  if (const auto index = read_zstd_index(file))
    verify_archive(members_of(std::move(file), *index, 1));
}

// The two manifests of a split archive, with a NUL between them.
inline void parts(std::string_view bytes) {
  const std::string_view nul("\0", 1);
  const auto whole = join_parts(parse_manifest(before(bytes, nul), "fuzz"),
                                parse_manifest(after(bytes, nul), "fuzz"), "fuzz");
  require(parse_manifest(write_manifest(whole), "fuzz").records.size() == whole.records.size());
}

inline void base_image(std::string_view bytes) {
  const auto file = File::in_memory(bytes);
  read_base_image(file.handle_path(), "amd64", 1);
}

// Refusing an input with an Error is right. Any other exception, and any crash, is a fault.
inline void run(const std::string& target, std::string_view bytes) {
  const std::map<std::string, void (*)(std::string_view)> targets{
      {"elf", elf},
      {"deflate", deflate},
      {"index", index},
      {"manifest", manifest},
      {"pyvenv_cfg", pyvenv_cfg},
      {"shebang", shebang},
      {"zstd_index", zstd_index},
      {"parts", parts},
      {"base_image", base_image},
      {"small_texts", small_texts},
      {"python_text", python_text},
      {"package_metadata", package_metadata},
      {"secrets", secrets},
      {"git_ignore", git_ignore},
      {"prefix", prefix},
  };
  try {
    targets.at(target)(bytes);
  } catch (const Error&) {
    return;
  }
}

}  // namespace envpack::fuzz
