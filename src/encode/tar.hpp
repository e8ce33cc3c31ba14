#pragma once

#include <memory>

#include "envpack/base/buffer.hpp"
#include "slice_reader.hpp"

struct archive;

namespace envpack {

// A libarchive writer whose output goes to the end of a buffer.
class BufferWriter {
 public:
  // `configure` chooses the format and any filter.
  BufferWriter(Buffer& out, const std::function<void(archive*)>& configure);
  BufferWriter(const BufferWriter&) = delete;
  BufferWriter& operator=(const BufferWriter&) = delete;
  ~BufferWriter();

  archive* get() const { return archive_.get(); }
  // Throws if a libarchive call gave this result and failed.
  void check(std::int64_t result, const std::string& path = {}) const;
  void write_header(const std::string& path, const Entry& entry,
                    const std::string& arcroot = {}) const;
  // While it is muted, what libarchive writes is dropped. That hides the zeros with which it fills
  // up a member whose body it was never given.
  void mute(bool muted) { muted_ = muted; }

 private:
  Buffer& out_;
  bool muted_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

// Appends a chunk's headers and bodies. It returns a hash of them, by which a repack recognises the
// chunk.
Digest append_tar_chunk(const Chunk& chunk, SliceReader& slices, const std::string& arcroot,
                        Buffer& out);

// The same hash, for which only the files that are not remembered are read.
Digest hash_tar_chunk(const Chunk& chunk, SliceReader& slices, const std::string& arcroot,
                      Buffer& scratch);

void append_tar_header(const std::string& path, std::uint64_t size, Buffer& out);

}  // namespace envpack
