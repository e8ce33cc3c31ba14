// uv and conda install by hard links to their caches. So an edit in any of the user's environments,
// such as a line added for debugging, also appears in one that is built from a lock.
#include <fmt/format.h>

#include <algorithm>

#include "envpack/base/parallel.hpp"
#include "envpack/model/published_hash.hpp"
#include "scan/packages.hpp"

namespace envpack {
namespace {

// Hashing every file would be slow, and would refuse the wheels whose RECORD is simply wrong.
bool was_written_again(const Content& content) {
  constexpr std::uint64_t kSlowDownload = 50'000;  // bytes per second
  const auto first_writing = static_cast<std::int64_t>(2 + content.size() / kSlowDownload);
  struct statx status {};
  return statx(AT_FDCWD, content.source().c_str(), 0, STATX_BTIME, &status) == 0 &&
         (status.stx_mask & STATX_BTIME) != 0 &&
         content.source_mtime() > status.stx_btime.tv_sec + first_writing;
}

bool is_edited(const Survey& survey, const Tree::Item& item) {
  const auto& entry = item.second;
  if (!was_written_again(entry.content)) return false;
  const auto others = survey.other_owners.find(item.first);
  auto owners = others == survey.other_owners.end() ? std::vector<int>() : others->second;
  owners.push_back(entry.package);
  return std::ranges::none_of(owners, [&](int owner) {
    return has_published_hash(survey.tree, survey.package(owner), entry.content);
  });
}

}  // namespace

void refuse_edited_files(Survey& survey) {
  auto listed = survey.tree.select([](const Tree::Item& item) {
    const auto& entry = item.second;
    return entry.is_file() && entry.is_listed && entry.content.is_source_unedited();
  });
  parallel_each(listed, survey.threads, [&](const Tree::Item* item) {
    if (!is_edited(survey, *item) || survey.filter.puts_back(item->first, item->first, true))
      return;
    const auto& package = survey.package(item->second.package);
    // uv keeps its files by content too, so cleaning one package does not remove the edited one.
    const auto* cleaning = package.source == "conda"
                               ? "\"micromamba clean --force-pkgs-dirs\", or the same with conda,"
                               : "\"uv cache clean\"";
    throw Error(
        item->first,
        fmt::format("differs from the file in {} {}: it was edited, probably in another "
                    "environment that shares it through the installer's cache",
                    package.name, package.version),
        fmt::format("run {} and then \"envpack cache clear\"; or add --include to keep the edit",
                    cleaning));
  });
}

}  // namespace envpack
