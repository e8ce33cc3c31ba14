#pragma once

// The records of a zip file (PKWARE's APPNOTE). libarchive's zip writer compresses by itself on one
// thread and takes no data that is already deflated, so it cannot be used here.

#include <cstdint>
#include <string>

#include "envpack/model/tree.hpp"

namespace envpack {

struct ZipMember {
  std::string name;
  std::uint32_t mode = 0;  // with its file type
  std::int64_t mtime = 0;
  bool is_deflated = false;
  bool has_descriptor = false;  // its CRC and sizes follow its data
  std::uint32_t crc = 0;
  std::uint64_t size = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t offset = 0;

  // The header is written before the compressed size is known, so this leaves room for growth.
  bool is_large() const { return size >= 0xf0000000; }
};

std::string zip_local_header(const ZipMember& member);
std::string zip_descriptor(const ZipMember& member);
std::string zip_central_header(const ZipMember& member);
std::string zip_ending(std::uint64_t count, std::uint64_t directory_offset,
                       std::uint64_t directory_size);
bool needs_zip64(std::uint64_t count, std::uint64_t offset);

}  // namespace envpack
