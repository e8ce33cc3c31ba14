#include <algorithm>
#include <tuple>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/elf/elf_file.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

constexpr std::uint64_t kSmallest = 16 << 10;
constexpr std::uint64_t kSample = 4096;

// An edit to one name of a hard link changes them all, and bytecode depends on its source's mtime.
bool may_share(std::string_view path) {
  const auto name = name_of(path);
  return !contains(name, ".sqlite") && !name.ends_with(".db") && !name.ends_with(".py") &&
         !name.ends_with(".pyc");
}

// ld.so loads a file only once, so two libraries that became one file would share their state. They
// count as one only if they are one file on disk, or libx.so and libx.so.1 in one folder, as a
// wheel stores a library's links. "" for any other file.
std::string identity_of_library(const Tree::Item& item, const ContentReader& reader) {
  const auto elf = is_elf(reader.read(0, 4)) ? read_elf(reader) : std::nullopt;
  const auto name = name_of(item.first);
  if (!elf || (!elf->loader.empty() && !contains(name, ".so"))) return {};
  if (!elf->soname.empty() && (name.starts_with(elf->soname) || elf->soname.starts_with(name)))
    return join(parent_of(item.first), elf->soname);
  const auto [device, inode] = item.second.content.source_identity();
  return std::to_string(device) + ':' + std::to_string(inode);
}

struct Candidate {
  Tree::Item* item = nullptr;
  Digest hash{};
  bool is_text = false;
  std::string library{};

  auto key() const {
    return std::tuple(item->second.content.size(), item->second.mode, hash,
                      std::string_view(library));
  }
};

// Drops each file whose key no other has, and puts those with equal keys next to each other.
void keep_alike(std::vector<Candidate>& candidates) {
  std::ranges::stable_sort(candidates, {}, &Candidate::key);
  std::vector<Candidate> alike;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto key = candidates[i].key();
    if ((i > 0 && candidates[i - 1].key() == key) ||
        (i + 1 < candidates.size() && candidates[i + 1].key() == key)) {
      alike.push_back(candidates[i]);
    }
  }
  candidates = std::move(alike);
}

}  // namespace

void link_duplicates(Image& image, const Context& context) {
  std::vector<Candidate> candidates;
  for (auto& item : image.tree) {
    if (item.second.is_file() && item.second.content.size() >= kSmallest && may_share(item.first)) {
      candidates.push_back({&item});
    }
  }
  // Files are compared by size, then by a sample, and only then whole, so that few are read.
  keep_alike(candidates);
  parallel_each(candidates, context.threads, [](Candidate& candidate) {
    const ContentReader reader(candidate.item->second.content);
    const auto start = reader.read(0, kSample);
    candidate.is_text = start.find('\0') == std::string::npos;
    candidate.hash = hash_bytes(start + reader.read(reader.size() / 2, kSample));
    candidate.library = identity_of_library(*candidate.item, reader);
  });
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.is_text; });
  keep_alike(candidates);
  parallel_each(candidates, context.threads, [](Candidate& candidate) {
    candidate.hash = hash_content(candidate.item->second.content);
  });
  keep_alike(candidates);

  const Candidate* first = nullptr;
  for (const auto& candidate : candidates) {
    if (first == nullptr || first->key() != candidate.key()) {
      first = &candidate;
      continue;
    }
    auto& entry = candidate.item->second;
    entry = {.type = EntryType::hardlink,
             .mode = entry.mode,
             .package = entry.package,
             .mtime = first->item->second.mtime,
             .link = first->item->first};
  }
}

}  // namespace envpack
