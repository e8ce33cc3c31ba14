#include "scan/walk.hpp"

#include <dirent.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/model/limits.hpp"

namespace envpack {
namespace {

// One folder's part of a walk. Folders of the same depth are listed in parallel.
struct Listing {
  std::string folder;  // below the walk's top
  std::vector<std::pair<std::string, Entry>> entries{};
  std::vector<Listing> subfolders{};
  std::vector<LeftOut> left_out{};
  std::optional<Error> problem{};
};

Strings sorted_names(DIR* stream, const std::string& folder) {
  Strings names;
  while (true) {
    errno = 0;
    const auto* item = readdir(stream);
    if (item == nullptr) break;
    const std::string_view name = item->d_name;
    if (name != "." && name != ".." && !name.starts_with(kPendingPrefix)) names.emplace_back(name);
  }
  if (errno != 0) throw system_error(folder, "read this folder");
  std::ranges::sort(names);
  return names;
}

void list(const Survey& survey, const std::string& top, const std::string& top_path, Origin origin,
          const Skip& skip, Listing& listing) {
  const auto folder = join(top, listing.folder);
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) throw system_error(folder, "read this folder");
  const auto names = sorted_names(stream.get(), folder);
  listing.entries.reserve(names.size());
  for (const auto& name : names) {
    auto source = join(folder, name);
    if (survey.off_limits.contains(source)) continue;
    struct stat status {};
    if (fstatat(dirfd(stream.get()), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      throw system_error(source, "examine");
    }
    auto inner = join(listing.folder, name);
    auto path = join(top_path, inner);
    if (auto reason = skip ? skip(inner, S_ISDIR(status.st_mode)) : ""; !reason.empty()) {
      listing.left_out.push_back({std::move(path), std::move(reason)});
      continue;
    }
    const auto* present = survey.tree.find(path);
    if (S_ISDIR(status.st_mode) && (present == nullptr || present->type == EntryType::folder)) {
      listing.subfolders.push_back({std::move(inner)});
    }
    listing.entries.emplace_back(std::move(path), entry_for(std::move(source), status, origin));
  }
}

// Entries are made in the tree's own order. That needs no searching, and puts them one after
// another in memory, so that each later pass over the tree is several times quicker.
Tree::Entries::iterator enter(Survey& survey, const std::string& top_path, Listing& listing,
                              Tree::Entries::iterator next) {
  std::ranges::move(listing.left_out, std::back_inserter(survey.left_out));
  if (listing.problem) survey.problems.emplace(join(top_path, listing.folder), *listing.problem);
  auto subfolder = listing.subfolders.begin();
  for (auto& [path, entry] : listing.entries) {
    next = survey.tree.add(next, path, std::move(entry));
    if (subfolder != listing.subfolders.end() && name_of(path) == name_of(subfolder->folder)) {
      next = enter(survey, top_path, *subfolder++, next);
    }
  }
  return next;
}

// An extracted archive is packed again with its programs under their own names.
void remove_launchers(Tree& tree) {
  Strings paths;
  for (const auto& [path, entry] : tree) {
    if (entry.is_file() && entry.is_executable() && tree.has(real_program_of(path)))
      paths.push_back(path);
  }
  for (const auto& path : paths) {
    *tree.find(path) = *tree.find(real_program_of(path));
    tree.erase(real_program_of(path));
  }
}

}  // namespace

void add_folder(Survey& survey, const std::string& source, const std::string& place, Origin origin,
                const Skip& skip) {
  const auto parent = survey.tree.resolve(parent_of(place));  // nothing may lie below a link
  const auto path = parent ? join(*parent, name_of(place)) : place;
  if (const auto known = survey.mounts.emplace(source, path).first; !survey.tree.has(known->second))
    known->second = path;
  const auto* present = survey.tree.find(path);
  if (!path.empty() && (present == nullptr || present->type != EntryType::folder)) {
    survey.tree.put(path, {.type = EntryType::folder, .mode = 0755});
  }
  Listing top;
  auto count = survey.tree.size();
  for (std::vector<Listing*> level{&top}; !level.empty();) {
    parallel_each(level, survey.threads, [&](Listing* listing) {
      try {
        list(survey, source, path, origin, skip, *listing);
      } catch (const Error& error) {
        listing->problem = error;
      }
    });
    for (auto* listing : std::exchange(level, {})) {
      check_limit(count += listing->entries.size(), limits::kEntries, "entries", source);
      for (auto& subfolder : listing->subfolders) level.push_back(&subfolder);
    }
  }
  enter(survey, path, top, survey.tree.end());
}

void add_copy(Survey& survey, const std::string& source, const std::string& path, Origin origin,
              const Skip& skip) {
  const auto real = real_path(source);
  const auto status = status_of(source);
  if (!real || !status) throw system_error(source, "open");
  if (S_ISDIR(status->st_mode)) return add_folder(survey, *real, path, origin, skip);
  survey.tree.put(path, entry_for(*real, *status, origin));
}

void scan_environment(Survey& survey) {
  const auto& caches = survey.environment.caches;
  add_folder(survey, survey.environment.prefix, "", Origin::environment,
             [&](std::string_view path, bool) -> std::string {
               if (is_any_of(path, {layout::kOwnFolder, launch::kGlibcFolder, launch::kHelper}))
                 return "an earlier archive's own files";
               return std::ranges::find(caches, path) != caches.end() ? "a base install's cache"
                                                                      : "";
             });
  if (exists(join(survey.environment.prefix, layout::kOwnFolder))) remove_launchers(survey.tree);
  if (!caches.empty()) {
    survey.reporter.note("this is a conda base install: left out " + list_some(caches));
  }
}

}  // namespace envpack
