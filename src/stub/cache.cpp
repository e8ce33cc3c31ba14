#include "cache.hpp"

#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "envpack/base/error.hpp"
#include "envpack/base/file.hpp"
#include "envpack/base/hash.hpp"
#include "envpack/base/path.hpp"
#include "envpack/model/layout.hpp"

namespace envpack {
namespace {

constexpr auto kHint = "set ENVPACK_CACHE to a folder of your own";
constexpr std::time_t kUnusedSeconds = 7L * 86400;

// In order of preference. Containers often have a HOME that is missing or somebody else's.
Strings cache_folders(bool prefers_job_folder) {
  if (const auto chosen = variable("ENVPACK_CACHE"); !chosen.empty())
    return {absolute_path(chosen)};
  Strings folders;
  const auto own_name = "envpack-" + std::to_string(geteuid());
  const auto listed =
      prefers_job_folder ? variable("LOCAL_DIRS") + ',' + variable("SPARK_LOCAL_DIRS") : "";
  for (const auto folder : split(listed, ",")) {
    if (folder.starts_with('/') && is_folder(std::string(folder)))
      folders.push_back(join(folder, own_name));
  }
  for (const auto& [base, folder] :
       {std::pair{variable("XDG_CACHE_HOME"), "envpack"}, {variable("HOME"), ".cache/envpack"}}) {
    const auto status = status_of(base);
    if (base.starts_with('/') && status && status->st_uid == geteuid())
      folders.push_back(join(base, folder));
  }
  for (const auto& base : Strings{temporary_root(), "/tmp", "/var/tmp"}) {
    if (is_folder(base)) folders.push_back(join(base, own_name));
  }
  return folders;
}

// Returns its real path. Whoever could write to a cache could choose the code that runs.
std::string check_private(const std::string& path) {
  auto real = real_path(path).value_or(path);
  struct stat name {};
  struct stat folder {};
  if (lstat(path.c_str(), &name) != 0 || stat(real.c_str(), &folder) != 0 ||
      !S_ISDIR(folder.st_mode))
    throw Error(path, "is not a folder", kHint);
  if (name.st_uid != geteuid() || folder.st_uid != geteuid())
    throw Error(path, "belongs to another user, so it is not trusted as a cache", kHint);
  if ((folder.st_mode & 0022) != 0 && (folder.st_mode & S_ISVTX) == 0)
    throw Error(path, "can be written by other users, so it is not trusted as a cache", kHint);
  struct statvfs system {};
  if (statvfs(real.c_str(), &system) == 0 && (system.f_flag & ST_NOEXEC) != 0)
    throw Error(path, "is on a file system that forbids programs to run", kHint);
  return real;
}

std::string make_private(const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(parent_of(path), ignored);
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
    throw Error(path, system_error(path, "create the cache").what(), kHint);
  return check_private(path);
}

// The lock file is written to last, and so also shows whether a cleaner has been through the entry.
bool is_ready(const std::string& entry) {
  const auto lock = status_of(join(entry, "lock"));
  return lock && lock->st_size > 0 && exists(join(entry, "env/" + std::string(layout::kStub)));
}

// The lock file's time says when the entry was last started from.
std::string use(const std::string& entry) {
  utimensat(AT_FDCWD, join(entry, "lock").c_str(), nullptr, 0);
  return join(entry, "env");
}

// A job may run for longer than entries are kept, and then has the entry's files mapped.
bool is_in_use(const std::string& entry) {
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

// The folder may be one that the user chose and keeps other things in, so only entries are touched.
void prune(const std::string& cache) {
  for (const auto& name : list_folder(cache)) {
    const auto entry = join(cache, name);
    const auto lock = digest_from_hex(name) ? status_of(join(entry, "lock")) : std::nullopt;
    if (!lock || lock->st_uid != geteuid() ||
        std::time(nullptr) - lock->st_mtim.tv_sec < kUnusedSeconds || is_in_use(entry))
      continue;
    // It stops being ready at once, so that a kill cannot leave half of it in service.
    std::error_code ignored;
    std::filesystem::rename(join(entry, "env"), join(entry, "old"), ignored);
    for (const auto& path : {join(entry, "old"), entry}) std::filesystem::remove_all(path, ignored);
  }
}

std::string make_entry(const std::string& folder, const CacheRequest& request) {
  const auto cache = make_private(folder);
  const auto entry = make_private(join(cache, request.key));
  const File lock(join(entry, "lock"), O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  lock.lock();
  auto root = use(entry);
  if (is_ready(entry)) return root;
  prune(cache);
  for (const auto& name : list_folder(entry)) {
    if (name != "lock") std::filesystem::remove_all(join(entry, name));  // left by a killed start
  }
  request.make(root);
  lock.write_at(0, "ready\n");
  return root;
}

}  // namespace

std::string cached_folder(const CacheRequest& request) {
  const auto folders = cache_folders(request.prefers_job_folder);
  std::optional<Error> first_failure;
  // A later cache may have it because an earlier one was full, which need not be found out again.
  for (const bool makes : {false, true}) {
    for (const auto& folder : folders) {
      try {
        if (makes) return make_entry(folder, request);
        if (is_ready(join(folder, request.key)))
          return use(check_private(join(check_private(folder), request.key)));
      } catch (const std::exception& failure) {
        if (!first_failure) first_failure = as_error(failure);
      }
    }
  }
  throw Error(first_failure.value_or(Error({}, "there is no folder to write to", kHint)));
}

}  // namespace envpack
