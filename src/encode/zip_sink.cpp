#include "envpack/base/error.hpp"
#include "envpack/base/path.hpp"
#include "envpack/gzip/deflate.hpp"
#include "sink.hpp"
#include "zip_records.hpp"

namespace envpack {
namespace {

class ZipSink : public Sink {
 public:
  explicit ZipSink(Output& output)
      : out_(output),
        options_(output.options()),
        workers_(options_.threads),
        slots_(window_for(options_.threads)) {}

  void encode(const Chunk& chunk, SliceReader& slices, Workplace at) override {
    auto& [deflater, raw, packed] = workers_[at.worker];
    if (!deflater) deflater.emplace(options_.level);
    auto& slot = slots_[at.slot];
    slot.bytes.clear();
    slot.parts.clear();
    for (const auto& slice : chunk) {
      raw.clear();
      packed.clear();
      slices.read(slice, raw.extend(slice.size));
      raw.append(slice.entry().link);
      auto part = member_for(slice);
      if (part.has_descriptor) {
        deflater->compress_joinable(raw.view(), packed, kind_of_content({&slice, 1}));
        if (slice.is_last()) packed.append(kDeflateEnd);
      } else if (slice.size > 0) {
        deflater->compress_whole(raw.view(), packed, kind_of_content({&slice, 1}));
      }
      part.is_deflated = part.has_descriptor || (slice.size > 0 && packed.size() < raw.size());
      const auto data = part.is_deflated ? packed.view() : raw.view();
      part.crc = crc32_of(raw.view());
      part.packed_size = data.size();
      part.offset = slot.bytes.size();
      if (slice.is_first()) slot.bytes.append(zip_local_header(part));
      slot.bytes.append(data);
      slot.parts.push_back(std::move(part));
    }
  }

  // A member of several slices has its chunks to itself, so its descriptor can follow the last.
  void append(const Chunk& chunk, std::size_t slot) override {
    const auto start = out_.size();
    out_.write(slots_[slot].bytes.view());
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      auto& part = slots_[slot].parts[i];
      if (chunk[i].is_first()) {
        current_ = std::move(part);
        current_.offset += start;
      } else {
        current_.crc = crc32_joined(current_.crc, part.crc, chunk[i].size);
        current_.packed_size += part.packed_size;
      }
      check_zip64(current_.is_large());
      if (!chunk[i].is_last()) continue;
      if (current_.has_descriptor) out_.write(zip_descriptor(current_));
      directory_ += zip_central_header(current_);
      ++count_;
    }
  }

  void finish() override {
    check_zip64(false);
    const auto offset = out_.size();
    out_.write(directory_);
    out_.write(zip_ending(count_, offset, directory_.size()));
  }

 private:
  struct Worker {
    std::optional<Deflater> deflater;
    Buffer raw;
    Buffer packed;
  };
  struct Slot {
    Buffer bytes;
    std::vector<ZipMember> parts;
  };

  ZipMember member_for(const Slice& slice) const {
    const auto& entry = slice.entry();
    const bool is_folder = entry.type == EntryType::folder;
    const std::uint32_t type = is_folder ? S_IFDIR : entry.is_file() ? S_IFREG : S_IFLNK;
    return {.name = join(options_.arcroot, slice.path()) + (is_folder ? "/" : ""),
            .mode = type | entry.mode,
            .mtime = entry.mtime,
            .has_descriptor = !slice.is_first() || !slice.is_last(),
            .size = entry.size() + entry.link.size()};
  }

  void check_zip64(bool has_large_member) const {
    if (options_.zip64 ||
        !(has_large_member || needs_zip64(count_, out_.size() + directory_.size())))
      return;
    throw Error(options_.path, "needs ZIP64: it passes 4 GB or 65,534 members",
                "leave out --no-zip-64");
  }

  Output& out_;
  const OutputOptions& options_;
  std::vector<Worker> workers_;
  std::vector<Slot> slots_;
  ZipMember current_;
  std::string directory_;
  std::uint64_t count_ = 0;
};

}  // namespace

// Spark and YARN turn a zip's links into text files, and lose its times.
const Codec kZip{open_sink<ZipSink>,
                 {.holds_symlinks = false, .holds_hard_links = false, .keeps_times = false}};

}  // namespace envpack
