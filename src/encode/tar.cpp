#include "tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "envpack/base/bytes.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/path.hpp"
#include "envpack/gzip/index.hpp"

namespace envpack {
namespace {

// GNU's format takes names as bytes. pax must declare a charset for names that are not UTF-8, and
// GNU tar warns of that declaration.
void use_gnu_tar(archive* writer) {
  archive_write_set_format_gnutar(writer);
}

// All that goes into a slice's bytes in the tar stream.
void add_to_key(std::string& key, const Slice& slice, const Digest& content) {
  const auto& entry = slice.entry();
  if (slice.is_first()) {
    key.append(slice.path()).append(1, '\0').append(entry.link).append(1, '\0');
    key += bytes_of(std::array<std::uint64_t, 4>{static_cast<std::uint64_t>(entry.type), entry.mode,
                                                 static_cast<std::uint64_t>(entry.mtime),
                                                 entry.size()});
  }
  key.append(bytes_of(content)).append(bytes_of(slice.size));
}

}  // namespace

BufferWriter::BufferWriter(Buffer& out, const std::function<void(archive*)>& configure)
    : out_(out), archive_(archive_write_new(), archive_write_free) {
  configure(get());
  check(archive_write_set_bytes_per_block(get(), 0));
  const auto on_write = [](archive*, void* self, const void* bytes,
                           std::size_t size) -> la_ssize_t {
    auto& writer = *static_cast<BufferWriter*>(self);
    try {
      if (!writer.muted_) writer.out_.append({static_cast<const char*>(bytes), size});
    } catch (const std::bad_alloc&) {
      return -1;
    }
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_open(get(), this, nullptr, on_write, nullptr));
}

BufferWriter::~BufferWriter() {
  muted_ = true;
}

void BufferWriter::check(std::int64_t result, const std::string& path) const {
  if (result >= 0) return;
  const char* message = archive_error_string(get());
  throw Error(
      path, std::string("cannot be archived: ") + (message != nullptr ? message : "out of memory"));
}

void BufferWriter::write_header(const std::string& path, const Entry& entry,
                                const std::string& arcroot) const {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                        archive_entry_free);
  archive_entry_set_pathname(header.get(), join(arcroot, path).c_str());
  archive_entry_set_filetype(header.get(), entry.type == EntryType::folder    ? AE_IFDIR
                                           : entry.type == EntryType::symlink ? AE_IFLNK
                                                                              : AE_IFREG);
  archive_entry_set_perm(header.get(), entry.mode);
  archive_entry_set_mtime(header.get(), entry.mtime, 0);
  archive_entry_set_size(header.get(), static_cast<la_int64_t>(entry.size()));
  if (entry.type == EntryType::symlink) archive_entry_set_symlink(header.get(), entry.link.c_str());
  if (entry.type == EntryType::hardlink)
    archive_entry_set_hardlink(header.get(), join(arcroot, entry.link).c_str());
  check(archive_write_header(get(), header.get()), path);
}

// libarchive writes the headers. Bodies are read straight into place behind them, which saves a
// copy and lets a large member span chunks.
Digest append_tar_chunk(const Chunk& chunk, SliceReader& slices, const std::string& arcroot,
                        Buffer& out) {
  BufferWriter writer(out, use_gnu_tar);
  std::string key = arcroot + '\0';
  for (const auto& slice : chunk) {
    if (slice.is_first()) {
      writer.write_header(slice.path(), slice.entry(), arcroot);
      writer.mute(true);
      if (slice.is_last()) writer.check(archive_write_finish_entry(writer.get()), slice.path());
      writer.mute(false);
    }
    add_to_key(key, slice, slices.read(slice, out.extend(slice.size)));
    std::ranges::fill(out.extend(round_up(slice.size, kTarBlock) - slice.size), '\0');
  }
  return hash_bytes(key);
}

Digest hash_tar_chunk(const Chunk& chunk, SliceReader& slices, const std::string& arcroot,
                      Buffer& scratch) {
  std::string key = arcroot + '\0';
  for (const auto& slice : chunk) add_to_key(key, slice, slices.hash(slice, scratch));
  return hash_bytes(key);
}

void append_tar_header(const std::string& path, std::uint64_t size, Buffer& out) {
  BufferWriter(out, use_gnu_tar).write_header(path, {.content = Content(std::string(size, '\0'))});
}

}  // namespace envpack
