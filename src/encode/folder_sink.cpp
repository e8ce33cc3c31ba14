#include "envpack/base/path.hpp"
#include "envpack/unpack/tree_writer.hpp"
#include "sink.hpp"

namespace envpack {
namespace {

// Real copies: with hard links, an edit to the output would change the source.
class FolderSink : public Sink {
 public:
  explicit FolderSink(Output& output)
      : out_(output),
        writer_(join(output.store().file().path(), output.options().arcroot),
                output.options().path),
        buffers_(output.options().threads) {}

  // Slices are large, because threads that write to one file only wait for each other.
  std::uint64_t chunk_size() const override { return 4 * kHashBlock; }

  void encode(const Chunk& chunk, SliceReader& slices, Workplace at) override {
    auto& buffer = buffers_[at.worker];
    for (const auto& slice : chunk) {
      const auto& entry = slice.entry();
      if (entry.type == EntryType::folder) writer_.add_folder(slice.path());
      if (!entry.is_file()) continue;
      buffer.clear();
      slices.read(slice, buffer.extend(slice.size));
      const bool is_whole = slice.is_first() && slice.is_last();
      auto file = writer_.open_file(slice.path(), is_whole ? entry.mode : entry.mode | 0200,
                                    is_whole ? O_EXCL : 0);
      file.write_at(slice.offset, buffer.view());
      if (is_whole) file.set_mtime(entry.mtime);
      file.close();
    }
  }

  void append(const Chunk& chunk, std::size_t) override {
    for (const auto& slice : chunk) {
      const auto& entry = slice.entry();
      out_.count_size(slice.size);
      if (!entry.link.empty()) writer_.add_link(slice.path(), entry.type, entry.link);
      if (slice.is_last() && !slice.is_first()) {
        const auto file = writer_.open_file(slice.path(), entry.mode, 0);
        file.set_mtime(entry.mtime);
        file.set_mode(file.status().st_mode & entry.mode);
      }
    }
  }

  void finish() override {}

 private:
  Output& out_;
  TreeWriter writer_;
  std::vector<Buffer> buffers_;
};

}  // namespace

const Codec kFolder{.open = open_sink<FolderSink>, .can_stream = false, .is_folder = true};

}  // namespace envpack
