// uv and conda install by hard links to their caches. So an edit in any of the user's environments,
// such as a line added for debugging, also appears in one that is built from a lock.
#include <fmt/format.h>

#include <algorithm>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/model/published_hash.hpp"
#include "scan/packages.hpp"

namespace envpack {
namespace {

// Hashing every file would be slow, and would refuse the wheels whose RECORD is simply wrong.
bool was_written_again(const Content& content) {
  struct statx status {};
  if (statx(AT_FDCWD, content.source().c_str(), 0, STATX_BTIME | STATX_MTIME, &status) != 0 ||
      (status.stx_mask & STATX_BTIME) == 0)
    return false;
  const auto in_seconds = [](statx_timestamp time) {
    return static_cast<double>(time.tv_sec) + time.tv_nsec / 1e9;
  };
  constexpr double kPause = 0.2, kBytesPerSecond = 200e3;  // of a slow download
  return in_seconds(status.stx_mtime) - in_seconds(status.stx_btime) >
         kPause + static_cast<double>(content.size()) / kBytesPerSecond;
}

bool is_edited(const Survey& survey, const Tree::Item& item) {
  const auto& entry = item.second;
  if (!was_written_again(entry.content)) return false;
  const auto others = survey.other_owners.find(item.first);
  auto owners = others == survey.other_owners.end() ? std::vector<int>() : others->second;
  owners.push_back(entry.package);
  return std::ranges::none_of(owners, [&](int owner) {
    return has_published_hash(survey.tree, survey.package(owner), entry.content,
                              std::string(name_of(item.first)));
  });
}

}  // namespace

void refuse_edited_files(Survey& survey) {
  auto listed = survey.tree.select([](const Tree::Item& item) {
    const auto& entry = item.second;
    return entry.is_file() && entry.is_listed && entry.content.is_source_unedited();
  });
  parallel_for(listed.size(), survey.threads, [&](std::size_t i, unsigned) {
    const auto& path = listed[i]->first;
    if (!is_edited(survey, *listed[i]) || survey.filter.puts_back(path, path, false))
      listed[i] = nullptr;
  });
  std::erase(listed, nullptr);
  if (listed.empty()) return;
  Strings paths;
  for (const auto* item : listed) paths.push_back(item->first);
  // uv keeps its files by content too, so cleaning one package does not remove the edited one.
  const auto* cleaning = listed[0]->second.is_padded
                             ? "\"micromamba clean --force-pkgs-dirs\", or the same with conda,"
                             : "\"uv cache clean\"";
  throw Error(
      survey.environment.lock_file,
      "has packages with edited files, probably shared with another environment through the "
      "installer's cache: " +
          list_some(paths),
      fmt::format("run {} and then \"envpack cache clear\"; or keep an edit with --include PATH",
                  cleaning));
}

}  // namespace envpack
