#pragma once

// Reads which symbol versions one of the host's libraries defines.

#include "system.hpp"

namespace envpack::launch {

#if defined(__x86_64__)
constexpr int kMachine = EM_X86_64;
#define ENVPACK_MULTIARCH "x86_64-linux-gnu"
#else
constexpr int kMachine = EM_AARCH64;
#define ENVPACK_MULTIARCH "aarch64-linux-gnu"
#endif

inline const Elf64_Ehdr* header_of(const MappedFile& file) {
  const auto* header = file.at<Elf64_Ehdr>(0);
  const bool fits = header != nullptr &&
                    after(ELFMAG, reinterpret_cast<const char*>(header)) != nullptr &&
                    header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == kMachine;
  return fits ? header : nullptr;
}

// A record's first word.
inline char* name_in(Arena& arena, const char* record) {
  auto* name = arena.join(record);
  auto* end = name;
  while (*end != 0 && *end != ' ') ++end;
  *end = 0;
  return name;
}

// The path of the library that a record names, in the system's folders; "" if the host lacks it.
inline const char* find_on_host(Arena& arena, const char* record) {
  const auto* name = name_in(arena, record);
  for (const auto* folder = "/lib/" ENVPACK_MULTIARCH "/\0/usr/lib/" ENVPACK_MULTIARCH
                            "/\0/lib64/\0/usr/lib64/\0/usr/lib/\0";
       *folder != 0; folder += length_of(folder) + 1) {
    const auto* path = arena.join(folder, name);
    if (header_of(MappedFile(path)) != nullptr) return path;
  }
  return "";
}

// Whether a record's list, which follows its first word, has this word.
inline bool lists(const char* record, const char* word) {
  for (; *record != 0; ++record) {
    const auto* rest = *record == ' ' ? after(word, record + 1) : nullptr;
    if (rest != nullptr && (*rest == ' ' || *rest == 0)) return true;
  }
  return false;
}

enum class Versions : char { lacks_some, has_exactly, has_more };

// Compares the symbol versions that a library defines with those in a record.
inline Versions compare_versions(const char* path, const char* record) {
  const MappedFile file(path);
  const auto* header = header_of(file);
  int missing = 0;
  for (const auto* c = record; *c != 0; ++c) missing += *c == ' ' ? 1 : 0;
  bool has_more = false;
  const auto section = [&](std::uint64_t index) {
    return file.at<Elf64_Shdr>(header->e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (unsigned i = 0; header != nullptr && i < header->e_shnum && section(i) != nullptr; ++i) {
    const auto* names = section(section(i)->sh_link);
    if (section(i)->sh_type != SHT_GNU_verdef || names == nullptr) continue;
    for (auto offset = section(i)->sh_offset; const auto* version = file.at<Elf64_Verdef>(offset);
         offset += version->vd_next) {
      const auto* item = file.at<Elf64_Verdaux>(offset + version->vd_aux);
      const auto* name =
          item != nullptr ? file.at<char>(names->sh_offset + item->vda_name) : nullptr;
      if (name != nullptr && lists(record, name)) {
        --missing;
      } else if ((version->vd_flags & VER_FLG_BASE) == 0) {
        has_more = true;
      }
      if (version->vd_next == 0) break;
    }
  }
  return header == nullptr || missing > 0 ? Versions::lacks_some
         : has_more                       ? Versions::has_more
                                          : Versions::has_exactly;
}

}  // namespace envpack::launch
