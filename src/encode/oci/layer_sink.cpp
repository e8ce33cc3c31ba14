// A layer has neither a manifest nor an index: either would change with each edit, and a registry
// checks the layer's own hash.
#include "blobs.hpp"
#include "envpack/base/bytes.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/gzip/deflate.hpp"
#include "envpack/gzip/index.hpp"
#include "sink.hpp"
#include "tar.hpp"

namespace envpack {
namespace {

std::string key_from(std::vector<Digest> chunks, int level) {
  chunks.push_back(Deflater(level).fingerprint());
  return to_hex(hash_of_blocks(chunks));
}

class LayerSink : public Sink {
 public:
  LayerSink(const std::string& path, const OutputOptions& options)
      : file_(path, O_WRONLY | O_CREAT | O_EXCL), slots_(window_for(options.threads)) {
    for (unsigned i = 0; i < options.threads; ++i) deflaters_.emplace_back(options.level);
    write(kGzipHeader);
  }

  void encode(const Chunk& chunk, SliceReader& slices, Workplace at) override {
    auto& slot = slots_[at.slot];
    slot.raw.clear();
    slot.key = append_tar_chunk(chunk, slices, "", slot.raw);
    slot.packed.clear();
    deflaters_[at.worker].compress_joinable(slot.raw.view(), slot.packed, kind_of_content(chunk));
  }

  void append(const Chunk&, std::size_t slot) override {
    keys_.push_back(slots_[slot].key);
    add(slots_[slot].raw.view(), slots_[slot].packed.view());
  }

  void finish() override {
    const std::string end(2 * kTarBlock, '\0');
    add(end, stored_header(2 * kTarBlock, true) + end);
    write(bytes_of(crc_) + bytes_of(static_cast<std::uint32_t>(raw_size_)));
    file_.close();
  }

  LayerBlob blob(int level) {
    return {{"application/vnd.oci.image.layer.v1.tar+gzip", digest_text(packed_hash_.finish()),
             Content::of_file(file_.path()), key_from(keys_, level)},
            digest_text(raw_hash_.finish())};
  }

 private:
  struct Slot {
    Buffer raw;  // for a hash that must be taken in order
    Buffer packed;
    Digest key{};
  };

  void write(std::string_view bytes) {
    file_.write(bytes);
    packed_hash_.add(bytes);
  }

  void add(std::string_view raw, std::string_view packed) {
    write(packed);
    raw_hash_.add(raw);
    crc_ = crc32_joined(crc_, crc32_of(raw), raw.size());
    raw_size_ += raw.size();
  }

  File file_;
  std::vector<Slot> slots_;
  std::vector<Deflater> deflaters_;
  std::vector<Digest> keys_;
  Sha256 raw_hash_;
  Sha256 packed_hash_;
  std::uint32_t crc_ = 0;
  std::uint64_t raw_size_ = 0;
};

}  // namespace

LayerBlob write_layer(const Tree& tree, const std::string& path, const OutputOptions& options,
                      const Context& context, const std::function<void(std::uint64_t)>& wrote) {
  LayerSink sink(path, options);
  SliceReader slices(tree, {}, context.facts);
  write_tree(tree, slices, sink, context.threads, wrote);
  sink.finish();
  return sink.blob(options.level);
}

std::string layer_key(const Tree& tree, const OutputOptions& options, const Context& context) {
  const auto chunks = cut_into_chunks(tree, Sink::kUsualChunkSize);
  SliceReader slices(tree, {}, context.facts);
  std::vector<Digest> keys(chunks.size());
  std::vector<Buffer> scratch(context.threads);
  parallel_for(chunks.size(), context.threads, [&](std::size_t i, unsigned worker) {
    keys[i] = hash_tar_chunk(chunks[i], slices, "", scratch[worker]);
  });
  return key_from(keys, options.level);
}

}  // namespace envpack
