#include <algorithm>
#include <cstddef>

#include "envpack/base/bytes.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/path.hpp"
#include "envpack/elf/edit.hpp"

namespace envpack {
namespace {

template <typename Row>
std::string table_bytes(const std::vector<Row>& rows) {
  return {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)};
}

Splice overwrite(std::uint64_t offset, std::string bytes) {
  return {offset, bytes.size(), std::move(bytes)};
}

// A linker lets a symbol's name share the tail of another string. Symbols have no "/", so the
// bytes up to a path's last "/" belong to that path alone.
std::size_t own_bytes(const ElfName& path) {
  return path.text.rfind('/') + 1;
}

class SearchPathEdit {
 public:
  SearchPathEdit(const ContentReader& reader, const ElfFile& file)
      : reader_(reader), file_(file), dynamic_(file.dynamic) {}

  Splices run(const std::string& search_path, const NeededNames& names) {
    shorten_needed_paths(names);
    std::erase_if(dynamic_,
                  [](auto row) { return row.d_tag == DT_RPATH || row.d_tag == DT_RUNPATH; });
    const auto& old = file_.path_in_force();
    const bool unchanged = old && old->text == search_path;
    const bool fits = old && search_path.size() < own_bytes(*old);
    if (old && !unchanged) {
      auto blanked = fits ? search_path : "";
      blanked.resize(own_bytes(*old), '\0');
      splices_.push_back(overwrite(file_.strings_offset + old->index, blanked));
    }
    if (search_path.empty()) {
      write_dynamic_in_place();
    } else if (unchanged || fits) {
      dynamic_.push_back({DT_RPATH, {old->index}});
      write_dynamic_in_place();
    } else {
      dynamic_.push_back({DT_RPATH, {file_.strings_size}});
      append_segment(search_path);
    }
    std::erase_if(splices_, [](const Splice& splice) { return splice.bytes.empty(); });
    std::ranges::sort(splices_, {}, &Splice::offset);
    return std::move(splices_);
  }

 private:
  // Each name takes the place of its path's tail, so the string table does not grow.
  void shorten_needed_paths(const NeededNames& names) {
    const auto index_of = [&](const ElfName& path) {
      const auto found = names.find(path.text);
      if (found == names.end()) return path.index;
      const auto index = path.index + path.text.size() - found->second.size();
      renamed_[index] = found->second;
      return index;
    };
    auto needed = file_.needed.begin();
    for (auto& row : dynamic_) {
      if (row.d_tag == DT_NEEDED) row.d_un.d_val = index_of(*needed++);
    }
    for (const auto& need : file_.version_needs) {
      if (!names.contains(need.library.text)) continue;
      splices_.push_back(overwrite(need.offset + offsetof(Elf64_Verneed, vn_file),
                                   bytes_of(static_cast<Elf64_Word>(index_of(need.library)))));
    }
    for (const auto& [index, name] : renamed_)
      splices_.push_back(overwrite(file_.strings_offset + index, name));
  }

  void write_dynamic_in_place() {
    dynamic_.resize(std::max(dynamic_.size(), file_.dynamic.size()) + 1);
    splices_.push_back(overwrite(file_.segment(PT_DYNAMIC)->p_offset, table_bytes(dynamic_)));
  }

  void set(std::int64_t tag, std::uint64_t value) {
    for (auto& row : dynamic_) {
      if (row.d_tag == tag) row.d_un.d_val = value;
    }
  }

  // Nothing in the file can grow, so a new last segment gets copies of the program headers, the
  // dynamic section (if that has no spare row) and the string table.
  void append_segment(const std::string& search_path) {
    auto segments = file_.segments;
    const auto is_load = [](const Elf64_Phdr& segment) { return segment.p_type == PT_LOAD; };
    const auto first = *std::ranges::find_if(segments, is_load);
    const std::uint64_t page = file_.header.e_machine == EM_X86_64 ? 0x1000 : 0x10000;
    std::uint64_t memory_end = 0;
    for (const auto& segment : segments) {
      if (is_load(segment)) memory_end = std::max(memory_end, segment.p_vaddr + segment.p_memsz);
    }
    auto offset = round_up(reader_.size(), page);
    auto address = round_up(memory_end, page);
    // Before Linux 5.18, a program's headers are sought at the first segment's base plus e_phoff.
    if (!file_.loader.empty()) {
      const auto base = first.p_vaddr - first.p_offset;
      offset = std::max(offset, address - base);
      address = base + offset;
    }
    constexpr std::uint64_t kLargestGap = 256 << 20;
    if (offset - reader_.size() > kLargestGap) {
      throw Error({}, "reserves too much memory for its search path to be extended");
    }

    const auto old_dynamic = *file_.segment(PT_DYNAMIC);
    const bool moves_dynamic = (dynamic_.size() + 1) * sizeof(Elf64_Dyn) > old_dynamic.p_filesz;
    const auto strings =
        reader_.read(file_.strings_offset, file_.strings_size) + search_path + '\0';
    const auto dynamic_at = (segments.size() + 1) * sizeof(Elf64_Phdr);
    const auto strings_at =
        dynamic_at + (moves_dynamic ? (dynamic_.size() + 1) * sizeof(Elf64_Dyn) : 0);
    const auto size = strings_at + strings.size();
    set(DT_STRTAB, address + strings_at);
    set(DT_STRSZ, strings.size());

    const auto place = [&](Elf64_Phdr& segment, std::uint64_t at, std::uint64_t bytes) {
      segment.p_offset = offset + at;
      segment.p_vaddr = segment.p_paddr = address + at;
      segment.p_filesz = segment.p_memsz = bytes;
    };
    for (auto& segment : segments) {
      if (segment.p_type == PT_PHDR) place(segment, 0, dynamic_at);
      if (segment.p_type == PT_DYNAMIC && moves_dynamic)
        place(segment, dynamic_at, strings_at - dynamic_at);
    }
    Elf64_Phdr added{};
    added.p_type = PT_LOAD;
    added.p_flags = moves_dynamic ? PF_R | PF_W : PF_R;
    added.p_align = page;
    place(added, 0, size);
    segments.insert(std::find_if(segments.rbegin(), segments.rend(), is_load).base(), added);

    move_section(SHT_STRTAB, file_.strings_offset, offset + strings_at, address + strings_at,
                 strings.size());
    auto tail = std::string(offset - reader_.size(), '\0') + table_bytes(segments);
    if (moves_dynamic) {
      dynamic_.emplace_back();
      tail += table_bytes(dynamic_);
      move_section(SHT_DYNAMIC, old_dynamic.p_offset, offset + dynamic_at, address + dynamic_at,
                   strings_at - dynamic_at);
    } else {
      write_dynamic_in_place();
    }
    splices_.push_back({reader_.size(), 0, tail + without_old_path(strings)});

    auto header = file_.header;
    header.e_phoff = offset;
    header.e_phnum = static_cast<Elf64_Half>(segments.size());
    splices_.push_back(overwrite(0, bytes_of(header)));
  }

  std::string without_old_path(std::string strings) const {
    for (const auto& [index, name] : renamed_) strings.replace(index, name.size(), name);
    if (const auto& old = file_.path_in_force()) {
      strings.replace(old->index, own_bytes(*old), own_bytes(*old), '\0');
    }
    return strings;
  }

  // The loader ignores sections, but readelf, linkers and debuggers rely on them.
  void move_section(std::uint32_t type, std::uint64_t old_offset, std::uint64_t offset,
                    std::uint64_t address, std::uint64_t size) {
    auto at = file_.header.e_shoff;
    for (auto section : read_sections(reader_, file_.header)) {
      if (section.sh_type == type && section.sh_offset == old_offset) {
        section.sh_offset = offset;
        section.sh_addr = address;
        section.sh_size = size;
        splices_.push_back(overwrite(at, bytes_of(section)));
      }
      at += sizeof section;
    }
  }

  const ContentReader& reader_;
  const ElfFile& file_;
  std::vector<Elf64_Dyn> dynamic_;
  std::map<std::uint64_t, std::string> renamed_;  // by index in the string table
  Splices splices_;
};

}  // namespace

Splices set_search_path(const ContentReader& reader, const ElfFile& file, const Strings& folders,
                        const NeededNames& names) {
  if (file.segment(PT_DYNAMIC) == nullptr) return {};
  std::string search_path;
  for (const auto& folder : folders) search_path += (search_path.empty() ? "" : ":") + folder;
  return SearchPathEdit(reader, file).run(search_path, names);
}

}  // namespace envpack
