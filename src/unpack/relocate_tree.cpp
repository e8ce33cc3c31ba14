#include "envpack/unpack/relocate_tree.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"

namespace envpack {
namespace {

// The manifest's mtime once a relocation has finished. Extracting an archive over the tree leaves
// the location file in place, but resets this.
constexpr std::int64_t kRelocatedTime = layout::kNeutralTime + 86400;

// One prefix per line. A single line says that a relocation to it has finished.
std::string location_lines(const std::string& root) {
  const auto path = join(root, layout::kLocation);
  return is_file(path) ? read_file(path) : "";
}

void write_location_lines(const std::string& root, const std::string& lines) {
  PendingFile state(join(root, layout::kLocation));
  state.file().write(lines);
  state.file().set_mode(0644);
  state.commit();
}

void check_writable(const std::string& folder) {
  if (access(folder.c_str(), W_OK) == 0) return;
  throw Error(
      folder,
      errno == ENOENT ? "is missing, so the tree cannot be relocated"
                      : "is read-only, so the tree cannot be relocated",
      "bin/python works as it is; extract a writable copy for programs with compiled-in paths");
}

void remove_matching(const std::string& folder, const std::string& start) {
  for (const auto& name : list_folder(folder)) {
    if (name.starts_with(start)) unlink(join(folder, name).c_str());
  }
}

// A file's content at the new prefix, once it is known that it can be replaced.
Content plan_move(const std::string& root, const Fixup& fixup, const Manifest& manifest,
                  const std::string& prefix) {
  const auto path = join(root, fixup.path);
  check_fits(fixup, prefix);
  if (real_path(path).value_or(path) != path) {
    throw Error(path, "is a link, or lies below one, where the manifest lists a file",
                "extract the archive again");
  }
  const auto content = relocated_content(root, fixup, manifest, prefix);
  if (!content) {
    throw Error(path, "has changed since it was packed, so it cannot be relocated safely",
                "extract the archive again");
  }
  if (!content->is_source_unedited()) check_writable(std::string(parent_of(path)));
  return *content;
}

// A new file and a rename: running programs and other hard links keep the old content.
void replace_file(const Content& content) {
  const auto& path = content.source();
  const auto cache = join(parent_of(path), "__pycache__");
  if (path.ends_with(".py") && real_path(cache) == cache) {
    const auto name = name_of(path);
    remove_matching(cache, std::string(name.substr(0, name.size() - 2)) + "cpython-");
  }
  PendingFile replacement(path);
  ContentReader(content).stream([&](std::string_view block) { replacement.file().write(block); });
  replacement.file().set_mode(File(path).status().st_mode & 0777);
  replacement.commit();
}

}  // namespace

bool is_relocated(const std::string& root, const std::string& prefix) {
  const auto manifest = status_of(join(root, layout::kManifest));
  return manifest && manifest->st_mtim.tv_sec == kRelocatedTime &&
         location_lines(root) == percent_encode(prefix) + '\n';
}

std::vector<Location> possible_locations(const std::string& root) {
  std::vector<Location> locations;
  const auto lines = location_lines(root);
  for (const auto line : split(lines, "\n")) locations.emplace_back(percent_decode(line));
  locations.emplace_back();
  return locations;
}

std::optional<Location> find_location(const Content& file, const Fixup& fixup,
                                      const Manifest& manifest,
                                      const std::vector<Location>& candidates) {
  const auto* record = manifest.content_record(fixup.path);
  const ContentReader reader(file);
  for (const auto& location : candidates) {
    const auto back = move_prefix(reader, fixup, manifest.prefixes, location, {});
    if (!back) continue;
    auto original = file;
    original.apply(*back);
    if (original.size() == record->size && hash_content(original) == record->hash) return location;
  }
  return std::nullopt;
}

std::optional<Content> relocated_content(const std::string& root, const Fixup& fixup,
                                         const Manifest& manifest, const std::string& prefix) {
  auto content = Content::of_file(join(root, fixup.path));
  const auto location = find_location(content, fixup, manifest, possible_locations(root));
  if (!location) return std::nullopt;
  const ContentReader reader(content);
  auto splices = move_prefix(reader, fixup, manifest.prefixes, *location, prefix);
  if (!splices)
    throw Error(content.source(), "has no room for the new prefix",
                "put the environment at a shorter path");
  std::erase_if(*splices,
                [&](const Splice& s) { return reader.read(s.offset, s.length) == s.bytes; });
  content.apply(*splices);
  return content;
}

void relocate_tree(const std::string& root, const Manifest& manifest, const std::string& prefix,
                   unsigned threads, Reporter& reporter) {
  if (manifest.fixups.empty() || is_relocated(root, prefix)) return;
  const auto own_folder = join(root, layout::kOwnFolder);
  const auto line = percent_encode(prefix) + '\n';
  // A read-only copy of a relocated tree may have lost its times, and yet need no change.
  const bool only_checks = location_lines(root) == line && access(own_folder.c_str(), W_OK) != 0;
  File lock;
  if (!only_checks) {
    check_writable(own_folder);
    if (real_path(own_folder) != own_folder)
      throw Error(own_folder, "is a link", "extract the archive again");
    lock = File(join(root, layout::kLock), O_RDWR | O_CREAT | O_NOFOLLOW);
    lock.lock();
    if (is_relocated(root, prefix)) return;
  }

  const auto& fixups = manifest.fixups;
  const auto candidates = possible_locations(root);
  std::vector<Content> contents(fixups.size());
  parallel_for(fixups.size(), threads, [&](std::size_t i, unsigned) {
    contents[i] = plan_move(root, fixups[i], manifest, prefix);
  });
  if (only_checks && std::ranges::all_of(contents, &Content::is_source_unedited)) return;

  if (candidates.size() > 2) {  // a killed run may have left a temporary name
    std::set<std::string> folders{own_folder};
    for (const auto& content : contents) folders.emplace(parent_of(content.source()));
    for (const auto& folder : folders) remove_matching(folder, std::string(kPendingPrefix));
  }
  write_location_lines(root, line + location_lines(root) + line);
  std::erase_if(contents, [](const Content& content) { return content.is_source_unedited(); });
  std::ranges::sort(contents, std::greater(), &Content::size);
  parallel_each(contents, threads, replace_file);
  write_location_lines(root, line);
  // Only its owner may set a file's time. For anybody else, the next run checks the files again.
  if (const File stamp(join(root, layout::kManifest));
      stamp.status().st_uid == geteuid() || geteuid() == 0)
    stamp.set_mtime(kRelocatedTime);

  Strings skipped;
  for (const auto& fixup : fixups) {
    if (!fits(fixup, prefix)) skipped.push_back(fixup.path);
  }
  if (!skipped.empty()) reporter.warn(no_room_warning(skipped));
}

}  // namespace envpack
