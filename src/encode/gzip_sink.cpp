#include <algorithm>

#include "envpack/base/bytes.hpp"
#include "envpack/base/path.hpp"
#include "envpack/gzip/deflate.hpp"
#include "envpack/gzip/index.hpp"
#include "old_chunks.hpp"
#include "sink.hpp"
#include "tar.hpp"

namespace envpack {
namespace {

class GzipSink : public Sink {
 public:
  explicit GzipSink(Output& output)
      : out_(output),
        options_(output.options()),
        workers_(options_.threads),
        slots_(window_for(options_.threads)),
        start_(output.size()),
        engine_(deflater(0).fingerprint()),
        old_(output.reuse_path(), engine_) {
    out_.write(kGzipHeader);
  }

  void encode(const Chunk& chunk, SliceReader& slices, Workplace at) override {
    auto& raw = workers_[at.worker].raw;
    auto& slot = slots_[at.slot];
    const auto kind = kind_of_content(chunk);
    const auto key_for = [&](const Digest& content) {
      return hash_bytes(bytes_of(content) + bytes_of(kind));
    };
    const auto old = old_.is_empty()
                         ? std::nullopt
                         : old_.fetch(key_for(hash_tar_chunk(chunk, slices, options_.arcroot, raw)),
                                      slot.packed);
    slot.is_reused = old.has_value();
    if (old) {
      slot.row = *old;
    } else {
      raw.clear();
      const auto content = append_tar_chunk(chunk, slices, options_.arcroot, raw);
      slot.row = compress(raw.view(), kind, at.worker, slot.packed);
      slot.row.key = key_for(content);
    }
    slot.row.continues = chunk[0].is_first() ? 0 : 1;
  }

  void append(const Chunk& chunk, std::size_t slot) override {
    if (chunk[0].path() == layout::kManifest && chunk[0].is_first())
      manifest_chunk_ = rows_.size() / sizeof(ChunkRow);
    if (slots_[slot].is_reused) reused_bytes_ += slots_[slot].packed.size();
    rows_ += bytes_of(slots_[slot].row);
    write(slots_[slot].row, slots_[slot].packed);
  }

  void finish() override {
    Locator locator{
        {}, out_.size() - start_, rows_.size() / sizeof(ChunkRow), manifest_chunk_, engine_, {}};
    std::ranges::copy(Locator::kMagic, locator.magic.begin());
    rows_.resize(round_up(rows_.size(), kTarBlock));
    Buffer raw;
    append_tar_header(join(options_.arcroot, layout::kIndex), rows_.size() + kTarBlock, raw);
    raw.append(rows_);
    Buffer packed;
    locator.index = compress(raw.view(), ContentKind::general, 0, packed);
    write(locator.index, packed);
    out_.write(gzip_ending(locator, crc_, raw_size_));
  }

  std::uint64_t reused_bytes() const override { return reused_bytes_; }

 private:
  struct Worker {
    std::optional<Deflater> deflater;
    Buffer raw;
  };
  struct Slot {
    ChunkRow row;
    Buffer packed;
    bool is_reused = false;
  };

  Deflater& deflater(unsigned worker) {
    auto& made = workers_[worker].deflater;
    return made ? *made : made.emplace(options_.level);
  }

  ChunkRow compress(std::string_view raw, ContentKind kind, unsigned worker, Buffer& packed) {
    packed.clear();
    deflater(worker).compress_joinable(raw, packed, kind);
    return {.packed_size = static_cast<std::uint32_t>(packed.size()),
            .raw_size = static_cast<std::uint32_t>(raw.size()),
            .crc = crc32_of(raw),
            .packed_hash = hash_bytes(packed.view())};
  }

  void write(const ChunkRow& row, const Buffer& packed) {
    out_.write(packed.view());
    crc_ = crc32_joined(crc_, row.crc, row.raw_size);
    raw_size_ += row.raw_size;
  }

  Output& out_;
  const OutputOptions& options_;
  std::vector<Worker> workers_;
  std::vector<Slot> slots_;
  std::uint64_t start_;
  Digest engine_;
  OldChunks old_;
  std::string rows_;
  std::uint64_t manifest_chunk_ = 0;
  std::uint32_t crc_ = 0;
  std::uint64_t raw_size_ = 0;
  std::uint64_t reused_bytes_ = 0;
};

}  // namespace

const Codec kTarGz{open_sink<GzipSink>};

}  // namespace envpack
