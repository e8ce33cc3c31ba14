#include "saved_work.hpp"

#include <filesystem>

#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"

namespace envpack {
namespace {

// Facts of this size stand for about 2,000 files. Fewer are read too quickly to be worth a cache
// entry.
constexpr std::size_t kWorthSaving = 100'000;

CacheRequest request_for(const std::string& prefix) {
  // Another build of envpack may answer the same question differently.
  const auto self = status_of("/proc/self/exe");
  return {"facts " ENVPACK_VERSION " " + std::to_string(self ? self->st_size : 0) + prefix,
          "file hashes and bytecode for " + prefix,
          [](const std::string& folder) { std::filesystem::create_directory(folder); }};
}

}  // namespace

SavedWork::SavedWork(std::string prefix, bool compiles, FileFacts& facts)
    : prefix_(std::move(prefix)), facts_(facts) {
  try {
    const auto request = request_for(prefix_);
    if (!compiles && !is_cached(request)) return;
    folder_ = cached_folder(request);
    facts_.load(read_file(join(folder_->path, "facts")));
  } catch (const std::exception&) {
    return;
  }
}

std::string SavedWork::bytecode_folder() const {
  return folder_ ? join(folder_->path, "bytecode") : "";
}

void SavedWork::save_facts() {
  try {
    const auto bytes = facts_.save();
    if (bytes.size() < kWorthSaving) return;
    if (!folder_) folder_ = cached_folder(request_for(prefix_));
    PendingFile file(join(folder_->path, "facts"));
    file.file().write(bytes);
    file.commit();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace envpack
