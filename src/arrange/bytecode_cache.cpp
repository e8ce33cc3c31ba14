#include "bytecode_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "envpack/base/error.hpp"
#include "envpack/base/file.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"

namespace envpack {

std::string recall_or_make(const std::string& folder, const Digest& key,
                           const std::function<std::string()>& make) {
  if (folder.empty()) return make();
  const auto path = join(folder, to_hex(key));
  // Marking the file as used also tells whether it is there.
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0) {
    if (const auto kept = read_file(path); const auto bytes = without_checksum(kept))
      return std::string(*bytes);
  }
  auto bytes = make();
  try {
    mkdir(folder.c_str(), 0700);
    PendingFile file(path);
    file.file().write(with_checksum(bytes));
    file.commit();
  } catch (const Error&) {
    return bytes;
  }
  return bytes;
}

void forget_unused(const std::string& folder) {
  constexpr std::time_t kWeek = 7L * 86400;
  for (const auto& name : is_folder(folder) ? list_folder(folder) : Strings()) {
    const auto path = join(folder, name);
    const auto status = status_of(path);
    if (status && std::time(nullptr) - status->st_mtim.tv_sec >= kWeek) unlink(path.c_str());
  }
}

}  // namespace envpack
