#include "envpack/elf/elf_file.hpp"

#include <algorithm>

#include "envpack/base/bytes.hpp"

namespace envpack {
namespace {

constexpr std::size_t kMostRows = 65535;
constexpr std::size_t kMostNames = 4096;
constexpr std::size_t kLongestName = 65536;

std::string machine_name(unsigned machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86_64";
    case EM_AARCH64:
      return "aarch64";
    case EM_386:
      return "i686";
    case EM_ARM:
      return "arm";
    case EM_PPC64:
      return "ppc64le";
    case EM_RISCV:
      return "riscv64";
    default:
      return "ELF machine " + std::to_string(machine);
  }
}

// Reads tables and names at offsets taken from the file. After any bad offset, ok() is false.
class Parser {
 public:
  explicit Parser(const ContentReader& reader) : reader_(reader) {}

  bool ok() const { return ok_; }
  bool check(bool holds) { return ok_ = ok_ && holds; }
  bool check_range(std::uint64_t offset, std::uint64_t size) {
    return check(offset <= reader_.size() && size <= reader_.size() - offset);
  }

  template <typename Row>
  std::vector<Row> rows(std::uint64_t offset, std::uint64_t count) {
    if (!check(count <= kMostRows) || !check_range(offset, count * sizeof(Row))) return {};
    std::vector<Row> table(count);
    reader_.read(offset, {reinterpret_cast<char*>(table.data()), count * sizeof(Row)});
    return table;
  }

  template <typename Row>
  Row row(std::uint64_t offset) {
    const auto table = rows<Row>(offset, 1);
    return table.empty() ? Row{} : table[0];
  }

  std::string text(std::uint64_t offset) {
    if (!check(++names_ <= kMostNames)) return {};
    const auto text = reader_.read_c_string(offset, kLongestName);
    check(text.has_value());
    return text.value_or("");
  }

  ElfName name(const ElfFile& file, std::uint64_t index) {
    if (!check(index < file.strings_size)) return {};
    ElfName name{text(file.strings_offset + index), index};
    check(name.text.size() < file.strings_size - index);
    return name;
  }

  std::uint64_t offset_of(const ElfFile& file, std::uint64_t address) {
    for (const auto& segment : file.segments) {
      if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
          address - segment.p_vaddr < segment.p_filesz) {
        return segment.p_offset + (address - segment.p_vaddr);
      }
    }
    check(false);
    return 0;
  }

 private:
  const ContentReader& reader_;
  std::size_t names_ = 0;
  bool ok_ = true;
};

std::optional<std::uint64_t> value_of(const ElfFile& file, std::int64_t tag) {
  const auto found = std::ranges::find(file.dynamic, tag, &Elf64_Dyn::d_tag);
  return found == file.dynamic.end() ? std::nullopt : std::optional(found->d_un.d_val);
}

void read_version_needs(Parser& parser, ElfFile& file) {
  const auto address = value_of(file, DT_VERNEED);
  if (!address) return;
  for (auto offset = parser.offset_of(file, *address); parser.ok();) {
    const auto need = parser.row<Elf64_Verneed>(offset);
    VersionNeed result{parser.name(file, need.vn_file), offset, {}};
    auto item_offset = offset + need.vn_aux;
    for (unsigned i = 0; i < need.vn_cnt && parser.ok(); ++i) {
      const auto item = parser.row<Elf64_Vernaux>(item_offset);
      auto version = parser.name(file, item.vna_name).text;
      if ((item.vna_flags & VER_FLG_WEAK) == 0) result.versions.push_back(std::move(version));
      item_offset += item.vna_next;
    }
    file.version_needs.push_back(std::move(result));
    if (need.vn_next == 0) break;
    offset += need.vn_next;
  }
}

void read_dynamic(Parser& parser, ElfFile& file, const Elf64_Phdr& segment) {
  file.dynamic = parser.rows<Elf64_Dyn>(segment.p_offset, segment.p_filesz / sizeof(Elf64_Dyn));
  const auto end = std::ranges::find(file.dynamic, DT_NULL, &Elf64_Dyn::d_tag);
  if (!parser.check(end != file.dynamic.end())) return;
  file.dynamic.erase(end, file.dynamic.end());
  const auto strings = value_of(file, DT_STRTAB);
  if (!parser.check(strings.has_value())) return;
  file.strings_offset = parser.offset_of(file, strings.value_or(0));
  file.strings_size = value_of(file, DT_STRSZ).value_or(0);
  if (!parser.check_range(file.strings_offset, file.strings_size)) return;
  for (const auto& row : file.dynamic) {
    if (row.d_tag == DT_NEEDED) file.needed.push_back(parser.name(file, row.d_un.d_val));
    if (row.d_tag == DT_SONAME) file.soname = parser.name(file, row.d_un.d_val).text;
    if (row.d_tag == DT_RPATH) file.rpath = parser.name(file, row.d_un.d_val);
    if (row.d_tag == DT_RUNPATH) file.runpath = parser.name(file, row.d_un.d_val);
  }
  read_version_needs(parser, file);
}

}  // namespace

bool is_elf(std::string_view start) {
  return start.starts_with(ELFMAG);
}

bool is_mach_o(std::string_view start) {
  return start.starts_with("\xcf\xfa\xed\xfe") || start.starts_with("\xca\xfe\xba\xbe");
}

std::string machine_of(std::string_view start) {
  return machine_name(value_at<Elf64_Ehdr>(start).e_machine);
}

std::string host_machine() {
#if defined(__x86_64__)
  return machine_name(EM_X86_64);
#elif defined(__aarch64__)
  return machine_name(EM_AARCH64);
#else
#error "envpack is written for x86_64 and aarch64"
#endif
}

const Elf64_Phdr* ElfFile::segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found == segments.end() ? nullptr : &*found;
}

Strings ElfFile::search_path() const {
  const auto& path = path_in_force();
  if (!path) return {};
  const auto folders = split(path->text, ":");
  return {folders.begin(), folders.end()};
}

std::string glibc_release_of(std::string_view version) {
  // These markers have no number. Distributions backport the later ones, but the hosts that have
  // them cannot be told by their release.
  if (version.starts_with("GLIBC_ABI_")) return version == "GLIBC_ABI_DT_RELR" ? "2.36" : "2.43";
  return version.starts_with("GLIBC_2") ? std::string(after(version, "_")) : "";
}

Strings defined_versions(const ContentReader& reader) {
  const auto file = read_elf(reader);
  const auto address = file ? value_of(*file, DT_VERDEF) : std::nullopt;
  Strings versions;
  if (!address) return versions;
  Parser parser(reader);
  for (auto offset = parser.offset_of(*file, *address); parser.ok();) {
    const auto version = parser.row<Elf64_Verdef>(offset);
    auto name = parser.name(*file, parser.row<Elf64_Verdaux>(offset + version.vd_aux).vda_name);
    if ((version.vd_flags & VER_FLG_BASE) == 0) versions.push_back(std::move(name.text));
    if (version.vd_next == 0) break;
    offset += version.vd_next;
  }
  return versions;
}

std::optional<ElfFile> read_elf(const ContentReader& reader) {
  Parser parser(reader);
  ElfFile file;
  const auto& header = file.header = parser.row<Elf64_Ehdr>(0);
  if (!is_elf(bytes_of(header)) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_phentsize != sizeof(Elf64_Phdr) ||
      (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
    return std::nullopt;
  }
  file.segments = parser.rows<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  for (const auto& segment : file.segments) {
    if (segment.p_filesz > 0) parser.check_range(segment.p_offset, segment.p_filesz);
  }
  if (const auto* loader = file.segment(PT_INTERP)) file.loader = parser.text(loader->p_offset);
  if (const auto* dynamic = file.segment(PT_DYNAMIC)) read_dynamic(parser, file, *dynamic);
  return parser.ok() ? std::optional(std::move(file)) : std::nullopt;
}

std::vector<Elf64_Shdr> read_sections(const ContentReader& reader, const Elf64_Ehdr& header) {
  if (header.e_shentsize != sizeof(Elf64_Shdr)) return {};
  return Parser(reader).rows<Elf64_Shdr>(header.e_shoff, header.e_shnum);
}

}  // namespace envpack
