#include "cache.hpp"

#include <unistd.h>

#include <filesystem>

#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/unpack/extract.hpp"
#include "envpack/unpack/relocate_tree.hpp"

namespace envpack {
namespace {

constexpr auto kHint = "set ENVPACK_CACHE to a folder of your own";

// Makes the folder if need be. Whoever could write to it could choose the code that runs.
std::string private_folder(const std::string& path) {
  if (!exists(path)) {
    std::error_code ignored;
    std::filesystem::create_directories(parent_of(path), ignored);
    if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
      throw Error(path, system_error(path, "create the cache").what(), kHint);
    }
  }
  auto real = real_path(path).value_or(path);
  struct stat name {};
  struct stat folder {};
  if (lstat(path.c_str(), &name) != 0 || stat(real.c_str(), &folder) != 0 ||
      !S_ISDIR(folder.st_mode)) {
    throw Error(path, "is not a folder", kHint);
  }
  if (name.st_uid != geteuid() || folder.st_uid != geteuid()) {
    throw Error(path, "belongs to another user, so it is not trusted as a cache", kHint);
  }
  if ((folder.st_mode & 0022) != 0 && (folder.st_mode & S_ISVTX) == 0) {
    throw Error(path, "can be written by other users, so it is not trusted as a cache", kHint);
  }
  return real;
}

std::string cache_entry(const std::string& key) {
  const auto entry_in = [&](const std::string& cache) {
    return private_folder(join(private_folder(cache), key));
  };
  if (const auto chosen = variable("ENVPACK_CACHE"); !chosen.empty())
    return entry_in(absolute_path(chosen));
  // Containers often have a HOME that is missing, read-only or somebody else's.
  for (const auto& [base, folder] :
       {std::pair{variable("XDG_CACHE_HOME"), "envpack"}, {variable("HOME"), ".cache/envpack"}}) {
    const auto status = status_of(base);
    if (!base.starts_with('/') || !status || status->st_uid != geteuid()) continue;
    try {
      return entry_in(join(base, folder));
    } catch (const Error&) {
      continue;
    }
  }
  return entry_in(join(temporary_root(), "envpack-" + std::to_string(geteuid())));
}

}  // namespace

std::string cached_environment(File executable, const Locator& locator, Reporter& reporter) {
  // The index holds a hash of every chunk, so its own hash names the content.
  const auto entry = cache_entry(to_hex(locator.index.packed_hash));
  auto root = join(entry, "env");
  const auto is_ready = [&] { return exists(join(root, layout::kStub)); };
  if (is_ready()) return root;

  const File lock(join(entry, "lock"), O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  lock.lock();
  if (is_ready()) return root;
  for (const auto& name : list_folder(entry)) {
    if (name != "lock") std::filesystem::remove_all(join(entry, name));  // left by a killed start
  }
  const auto threads = usable_cores();
  unpack_archive(members_of({std::move(executable), locator}, threads), root, threads, reporter);
  return root;
}

}  // namespace envpack
