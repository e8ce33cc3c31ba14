// An entry is a folder with three things in it:
//   env    what was asked for
//   lock   locked while env is made. It then holds the label and the seal, and its time says
//          when env was last found whole
//   users  has a shared lock from each process that runs from env
#include "envpack/cache/cache.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include <algorithm>
#include <set>
#include "envpack/base/error.hpp"
#include "envpack/base/hash.hpp"
#include "envpack/base/path.hpp"
#include "places.hpp"
#include "seal.hpp"

namespace envpack {
namespace {

constexpr std::time_t kUnusedSeconds = 7L * 86400;
constexpr std::string_view kNul{"\0", 1};

File open_part(const std::string& entry, std::string_view name) {
  return File(join(entry, name), O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
}

// Makes the entry if need be. While this waits for the lock, a prune may remove it.
File become_user(const std::string& entry) {
  while (true) {
    auto users = open_part(make_private(entry), "users");
    flock(users.descriptor(), LOCK_SH);
    if (users.status().st_nlink > 0) return users;
  }
}

bool is_ready(const File& lock, const std::string& root, const CacheRequest& request) {
  // Files get their times from a clock that lags a little.
  const timespec start{std::time(nullptr) - 1, 0};
  const auto checked = lock.status().st_mtim.tv_sec;
  const auto text = lock.read_at(0, lock.size());
  if (!is_seal_whole(root, after(text, kNul), checked) ||
      (request.is_current && !request.is_current(root)))
    return false;
  futimens(lock.descriptor(), std::array{start, start}.data());
  return true;
}

// A program that has closed the descriptor with its lock still has the entry's files mapped.
bool is_mapped(const std::string& entry) {
  for (const auto& process : list_folder("/proc")) {
    try {
      if (parse_number(process) && contains(read_file("/proc/" + process + "/maps"), entry + '/'))
        return true;
    } catch (const Error&) {
      continue;  // it has ended, or is another user's
    }
  }
  return false;
}

// Returns whether the entry is in use. If it is not, `removes` removes it.
bool check_use(const std::string& entry, bool removes) {
  const auto users = open_part(entry, "users");
  if (flock(users.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return true;
  if (is_mapped(entry)) return true;
  if (!removes) return false;
  // It stops being ready first, so that a kill cannot leave half of it in service. The two files go
  // last, since they make others wait and mark the folder as an entry.
  std::error_code ignored;
  std::filesystem::resize_file(join(entry, "lock"), 0, ignored);
  for (const auto& name : list_folder(entry)) {
    if (name != "lock" && name != "users") std::filesystem::remove_all(join(entry, name), ignored);
  }
  for (const auto& path : {join(entry, "lock"), users.path(), entry})
    std::filesystem::remove(path, ignored);
  return false;
}

// The folder may be one that the user chose and keeps other things in, so only entries count.
std::vector<CacheEntry> entries_of(const std::string& cache) {
  std::vector<CacheEntry> entries;
  for (const auto& name : list_folder(cache)) {
    const auto entry = join(cache, name);
    const auto lock = digest_from_hex(name) ? status_of(join(entry, "lock")) : std::nullopt;
    if (lock && lock->st_uid == geteuid())
      entries.push_back({.path = entry, .last_used = lock->st_mtim.tv_sec});
  }
  return entries;
}

void prune(const std::string& cache) {
  for (const auto& entry : entries_of(cache)) {
    try {
      if (std::time(nullptr) - entry.last_used >= kUnusedSeconds) check_use(entry.path, true);
    } catch (const Error&) {
      continue;  // another process has just removed it
    }
  }
}

// Entries hold their own path, so those of a cache that has been moved are not used.
std::string entry_for(const std::string& cache, const CacheRequest& request) {
  return join(cache, to_hex(hash_bytes(cache + '\0' + request.key)));
}

bool has_entry(const std::string& folder, const CacheRequest& request) {
  const auto lock = status_of(join(entry_for(real_path(folder).value_or(folder), request), "lock"));
  return lock && lock->st_size > 0;
}

CachedFolder open_entry(const std::string& cache, const CacheRequest& request) {
  const auto entry = entry_for(cache, request);
  CachedFolder folder{.path = join(entry, "env"), .use = become_user(entry)};
  auto lock = open_part(entry, "lock");
  if (!request.is_exclusive && is_ready(lock, folder.path, request)) return folder;
  lock.lock();
  if (!is_ready(lock, folder.path, request)) {
    std::filesystem::resize_file(lock.path(), 0);
    prune(cache);
    request.make(folder.path);
    lock.write_at(0, request.label + '\0' + make_seal(folder.path));
    folder.is_new = true;
  }
  if (request.is_exclusive) folder.lock = std::move(lock);
  return folder;
}

// Entries share files, and each file counts for the first one that is measured.
std::uint64_t size_of(const std::string& folder, std::set<std::pair<dev_t, ino_t>>& counted) {
  std::uint64_t size = 0;
  std::error_code ignored;
  for (std::filesystem::recursive_directory_iterator item(folder, ignored), end; item != end;
       item.increment(ignored)) {
    struct stat status {};
    if (lstat(item->path().c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
        counted.emplace(status.st_dev, status.st_ino).second)
      size += static_cast<std::uint64_t>(status.st_size);
  }
  return size;
}

}  // namespace

void CachedFolder::keep() const {
  // A shell script may use the low numbers for itself.
  constexpr int kOutOfTheWay = 200;
  fcntl(use.descriptor(), F_DUPFD, kOutOfTheWay);
}

CachedFolder cached_folder(const CacheRequest& request) {
  auto folders = cache_folders(request.prefers_job_folder);
  // A later cache may have it because an earlier one was full, which need not be found out again.
  std::stable_partition(folders.begin(), folders.end(),
                        [&](const auto& folder) { return has_entry(folder, request); });
  std::optional<Error> first_failure;
  for (const auto& folder : folders) {
    std::string cache;
    try {
      cache = make_private(folder);
      make_private(entry_for(cache, request));
    } catch (const Error& error) {
      if (!first_failure) first_failure = error;
      continue;
    }
    try {
      return open_entry(cache, request);
    } catch (const std::exception& failure) {
      // Another place cures a full disk or a path that is too long, but not bad input.
      const auto error = as_error(failure);
      if (error.number() == 0) throw;
      const bool is_closed = error.number() == EROFS && below(cache, error.path());
      if (!first_failure)
        first_failure = is_closed ? Error(error.path(), error.what(), kCacheHint) : error;
    }
  }
  throw Error(first_failure.value_or(Error({}, "there is no folder to write to", kCacheHint)));
}

bool is_cached(const CacheRequest& request) {
  return std::ranges::any_of(cache_folders(request.prefers_job_folder),
                             [&](const auto& folder) { return has_entry(folder, request); });
}

std::vector<CacheEntry> survey_caches(bool clear) {
  Strings caches;
  for (const auto& folder : cache_folders(true)) {
    const auto cache = real_path(folder);
    if (cache && access(cache->c_str(), R_OK | W_OK) == 0 &&
        std::ranges::count(caches, *cache) == 0)
      caches.push_back(*cache);
  }
  std::vector<CacheEntry> entries;
  for (const auto& cache : caches)
    std::ranges::move(entries_of(cache), std::back_inserter(entries));
  std::ranges::sort(entries, {}, [](const CacheEntry& entry) {
    const auto made = status_of(join(entry.path, "users"));
    return made ? std::pair(made->st_mtim.tv_sec, made->st_mtim.tv_nsec) : std::pair(0L, 0L);
  });
  std::set<std::pair<dev_t, ino_t>> counted;
  for (auto& entry : entries) {
    const auto text = read_file(join(entry.path, "lock"));
    entry.label = text.empty() ? "unfinished" : trim(before(text, kNul));
    entry.size = size_of(entry.path, counted);
  }
  for (auto& entry : entries) entry.is_in_use = check_use(entry.path, clear);
  return entries;
}

}  // namespace envpack
