// A tar stream in zstd frames that follow one another, with an index so that envpack can read them
// in parallel. libarchive's filter cannot turn on long-distance matching, which saves 2%.
#include <zstd.h>

#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/gzip/index.hpp"
#include "envpack/unpack/zstd_index.hpp"
#include "sink.hpp"
#include "tar.hpp"

namespace envpack {
namespace {

class ZstdSink : public Sink {
 public:
  explicit ZstdSink(Output& output)
      : out_(output),
        workers_(output.options().threads),
        slots_(window_for(output.options().threads)) {}

  std::uint64_t chunk_size() const override { return std::uint64_t{1} << kZstdWindowLog; }

  void encode(const Chunk& chunk, SliceReader& slices, Workplace at) override {
    auto& worker = workers_[at.worker];
    worker.raw.clear();
    append_tar_chunk(chunk, slices, out_.options().arcroot, worker.raw);
    compress(worker, worker.raw.view(), slots_[at.slot]);
  }

  void append(const Chunk& chunk, std::size_t slot) override {
    if (chunk[0].is_first()) index_.push_back(out_.size());
    out_.write(slots_[slot].view());
  }

  void finish() override {
    index_.push_back(out_.size());
    compress(workers_[0], std::string(2 * kTarBlock, '\0'), slots_[0]);
    out_.write(slots_[0].view());
    out_.write(zstd_index_frame(index_));
  }

 private:
  struct Worker {
    std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context{ZSTD_createCCtx(),
                                                                    ZSTD_freeCCtx};
    Buffer raw;
  };

  void compress(Worker& worker, std::string_view raw, Buffer& packed) const {
    auto* context = worker.context.get();
    if (context == nullptr) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, std::max(out_.options().level, 1));
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, kZstdWindowLog);
    ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    packed.clear();
    const auto room = packed.extend(ZSTD_compressBound(raw.size()));
    const auto size = ZSTD_compress2(context, room.data(), room.size(), raw.data(), raw.size());
    if (ZSTD_isError(size) != 0)
      throw Error(out_.options().path,
                  std::string("cannot be compressed: ") + ZSTD_getErrorName(size));
    packed.truncate(size);
  }

  Output& out_;
  std::vector<Worker> workers_;
  std::vector<Buffer> slots_;
  ZstdIndex index_;
};

}  // namespace

const Codec kTarZst{.open = open_sink<ZstdSink>, .highest_level = 19, .default_level = 7};

}  // namespace envpack
