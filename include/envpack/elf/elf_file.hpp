#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "envpack/base/text.hpp"
#include "envpack/model/content.hpp"

namespace envpack {

// These take a file's first bytes; 64 are enough.
bool is_elf(std::string_view start);
bool is_mach_o(std::string_view start);
std::string machine_of(std::string_view start);
std::string host_machine();

// A name in the dynamic string table, and the places in the file that refer to it.
struct ElfName {
  std::string text;
  std::uint64_t index = 0;
};

struct VersionNeed {
  ElfName library;
  std::uint64_t offset = 0;  // of its Elf64_Verneed
  Strings versions;          // without the weak ones
};

// What the dynamic loader reads of a 64-bit little-endian program or shared library.
struct ElfFile {
  Elf64_Ehdr header{};
  std::vector<Elf64_Phdr> segments;
  std::vector<Elf64_Dyn> dynamic;  // up to, and without, the first DT_NULL
  std::uint64_t strings_offset = 0;
  std::uint64_t strings_size = 0;

  std::string loader;  // empty for a library
  std::string soname;
  std::vector<ElfName> needed;
  std::optional<ElfName> rpath;
  std::optional<ElfName> runpath;
  std::vector<VersionNeed> version_needs;

  const Elf64_Phdr* segment(std::uint32_t type) const;
  // The one that the loader uses: DT_RUNPATH hides DT_RPATH.
  const std::optional<ElfName>& path_in_force() const { return runpath ? runpath : rpath; }
  Strings search_path() const;
};

// Nothing for whatever the loader would not load: other files, object files, damaged files.
std::optional<ElfFile> read_elf(const ContentReader& reader);

// The glibc release that brought a symbol version, as "x.y"; "" if the version is not glibc's.
std::string glibc_release_of(std::string_view version);

// The symbol versions that a library defines.
Strings defined_versions(const ContentReader& reader);

// None if the table is absent or damaged; the loader does not need it.
std::vector<Elf64_Shdr> read_sections(const ContentReader& reader, const Elf64_Ehdr& header);

}  // namespace envpack
