#pragma once

#include <memory>

#include "chunks.hpp"
#include "envpack/base/buffer.hpp"
#include "envpack/base/parallel.hpp"
#include "slice_reader.hpp"
#include "store.hpp"

namespace envpack {

// Which buffers a chunk may use. Those of a worker belong to one thread. Those of a slot hold the
// chunk's result from encode() until append().
struct Workplace {
  unsigned worker = 0;
  std::size_t slot = 0;
};

// One output format. The writer calls encode() on many threads, and append() in order.
class Sink {
 public:
  static constexpr std::uint64_t kUsualChunkSize = kHashBlock;

  virtual ~Sink() = default;

  virtual std::uint64_t chunk_size() const { return kUsualChunkSize; }
  virtual void encode(const Chunk& chunk, SliceReader& slices, Workplace at) = 0;
  virtual void append(const Chunk& chunk, std::size_t slot) = 0;
  virtual void finish() = 0;
  virtual std::uint64_t reused_bytes() const { return 0; }
};

// Feeds a sink on all threads. `wrote` is told the bytes of content in each chunk, in order.
void write_tree(const Tree& tree, SliceReader& slices, Sink& sink, unsigned threads,
                const std::function<void(std::uint64_t)>& wrote);

// The `open` of a Codec whose sink needs only the output.
template <typename Kind>
std::unique_ptr<Sink> open_sink(Output& output, const Tree&) {
  return std::make_unique<Kind>(output);
}

}  // namespace envpack
