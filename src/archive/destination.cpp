#include "envpack/archive/destination.hpp"

#include <unistd.h>

#include <filesystem>

#include "envpack/base/error.hpp"
#include "envpack/base/hash.hpp"
#include "envpack/base/path.hpp"
#include "envpack/unpack/compare_tree.hpp"

namespace envpack {

Destination::Destination(WriteOptions options) : options_(std::move(options)) {
  sha256_init(&sha256_);
  const auto& path = options_.path;
  const auto& format = *options_.format;
  const auto status = status_of(path);
  // Renaming over /dev/null or a FIFO would replace it.
  if (path == "-" || (status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))) {
    if (!format.can_stream) {
      throw Error(path,
                  "is a stream, and " + std::string(format.name()) + " cannot be written to one",
                  "give a file's name");
    }
    stream_ = path == "-" ? File(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "standard output")
                          : File(open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
    if (!stream_) throw system_error(stream_.path(), "open");
    if (isatty(stream_.descriptor()) == 1) {
      throw Error(stream_.path(), "is a terminal",
                  "redirect it, or give a file's name with --output");
    }
    return;
  }
  real_path_ = canonical_path(path);
  check_replaceable();
  remove_leftovers(real_path_);
  const std::string folder(parent_of(real_path_));
  if (options_.force) std::filesystem::create_directories(folder);
  if (!is_folder(folder))
    throw Error(folder, "is not an existing folder", "create it, or add --force");
  if (!format.is_folder) {
    pending_.emplace(real_path_, format.purpose == Purpose::executable ? 0777 : 0666);
  } else if (access(is_empty_folder(real_path_) ? real_path_.c_str() : folder.c_str(), W_OK) != 0) {
    throw system_error(path, "create");
  }
}

void Destination::check_replaceable() const {
  const auto& path = options_.path;
  if (!exists(real_path_)) return;
  if (is_folder(real_path_) != options_.format->is_folder) {
    throw Error(path,
                is_folder(real_path_) ? "is a folder" : "is a file, and the output is a folder",
                "choose another name with --output");
  }
  if (is_empty_folder(real_path_)) return;
  if (!options_.force) throw Error(path, "already exists", "add --force to replace it");
  if (!is_folder(real_path_)) return;
  if (const auto foreign = find_foreign_file(real_path_, options_.arcroot, options_.threads)) {
    throw Error(join(path, *foreign),
                "is not as envpack wrote it, so --force does not replace the folder that holds it",
                "move it away or remove the folder yourself, or choose another name with --output");
  }
}

void Destination::write(std::string_view bytes) {
  file().write(bytes);
  count(bytes);
}

void Destination::count(std::string_view bytes) {
  size_ += bytes.size();
  if (options_.wants_sha256) {
    sha256_update(&sha256_, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  }
}

const std::string& Destination::make_folder() {
  return folder_.emplace(real_path_).temporary_path();
}

void Destination::commit() {
  if (!real_path_.empty()) check_replaceable();  // something may have appeared meanwhile
  if (pending_) pending_->commit();
  if (folder_) folder_->commit(options_.force);
  folder_.reset();
}

std::string Destination::sha256() {
  if (!options_.wants_sha256 || options_.format->is_folder) return {};
  std::array<unsigned char, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&sha256_, digest.size(), digest.data());
  return to_hex(digest);
}

}  // namespace envpack
