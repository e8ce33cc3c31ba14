#include "zip_records.hpp"

#include <algorithm>
#include <ctime>

#include "envpack/base/bytes.hpp"

namespace envpack {
namespace {

constexpr std::uint64_t kSeeZip64 = 0xffffffff;

std::string u16(std::uint64_t value) {
  return bytes_of(static_cast<std::uint16_t>(std::min<std::uint64_t>(value, 0xffff)));
}

std::string u32(std::uint64_t value) {
  return bytes_of(static_cast<std::uint32_t>(std::min(value, kSeeZip64)));
}

std::string u64(std::uint64_t value) {
  return bytes_of(value);
}

// In UTC, so that the packer's time zone does not change the bytes.
std::string dos_time(std::time_t seconds) {
  std::tm time{};
  gmtime_r(&seconds, &time);
  return u16(static_cast<unsigned>(time.tm_hour << 11 | time.tm_min << 5 | time.tm_sec / 2)) +
         u16(static_cast<unsigned>((time.tm_year - 80) << 9 | (time.tm_mon + 1) << 5 |
                                   time.tm_mday));
}

std::string zip64_field(const std::string& values) {
  return values.empty() ? "" : u16(1) + u16(values.size()) + values;
}

// From "version needed" to "extra field length": the same in both headers.
std::string common_fields(const ZipMember& member, bool sizes_known, std::size_t extra_size) {
  const bool is_utf8 = printable(member.name) == member.name;
  const auto size_field = [&](std::uint64_t size) {
    return u32(member.is_large() ? kSeeZip64 : sizes_known ? size : 0);
  };
  return u16(extra_size > 0 ? 45 : 20) +
         u16((member.has_descriptor ? 0x8 : 0) | (is_utf8 ? 0x800 : 0)) +
         u16(member.is_deflated ? 8 : 0) + dos_time(member.mtime) +
         u32(sizes_known ? member.crc : 0) + size_field(member.packed_size) +
         size_field(member.size) + u16(member.name.size()) + u16(extra_size);
}

}  // namespace

std::string zip_local_header(const ZipMember& member) {
  const auto extra = zip64_field(member.is_large() ? u64(0) + u64(0) : "");
  return "PK\3\4" + common_fields(member, !member.has_descriptor, extra.size()) + member.name +
         extra;
}

std::string zip_descriptor(const ZipMember& member) {
  const auto size_field = member.is_large() ? u64 : u32;
  return "PK\7\b" + u32(member.crc) + size_field(member.packed_size) + size_field(member.size);
}

std::string zip_central_header(const ZipMember& member) {
  constexpr std::uint16_t kMadeOnUnix = 0x031e;
  const auto extra =
      zip64_field((member.is_large() ? u64(member.size) + u64(member.packed_size) : "") +
                  (member.offset >= kSeeZip64 ? u64(member.offset) : ""));
  return "PK\1\2" + u16(kMadeOnUnix) + common_fields(member, true, extra.size()) + u16(0) + u16(0) +
         u16(0) + u32(std::uint64_t{member.mode} << 16) + u32(member.offset) + member.name + extra;
}

bool needs_zip64(std::uint64_t count, std::uint64_t offset) {
  return count >= 0xffff || offset >= kSeeZip64;
}

std::string zip_ending(std::uint64_t count, std::uint64_t directory_offset,
                       std::uint64_t directory_size) {
  std::string ending;
  if (const auto end = directory_offset + directory_size; needs_zip64(count, end)) {
    ending = "PK\6\6" + u64(44) + u16(45) + u16(45) + u32(0) + u32(0) + u64(count) + u64(count) +
             u64(directory_size) + u64(directory_offset) + "PK\6\7" + u32(0) + u64(end) + u32(1);
  }
  return ending + "PK\5\6" + u16(0) + u16(0) + u16(count) + u16(count) + u32(directory_size) +
         u32(directory_offset) + u16(0);
}

}  // namespace envpack
