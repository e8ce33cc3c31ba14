#pragma once

#include <memory>

#include "envpack/base/hash.hpp"
#include "envpack/model/phases.hpp"

namespace envpack {

class Output;
class Sink;
class Store;

// One way to write a tree as bytes. Each is defined beside its Sink.
struct Codec {
  std::unique_ptr<Sink> (*open)(Output&, const Tree&);
  Storage storage{};
  int highest_level = 9;
  int default_level = 4;
  bool can_stream = true;
  bool is_folder = false;
  // For a format that is not one tree with a manifest. It takes the place of `open`, and returns
  // how many bytes it has reused.
  std::uint64_t (*write)(const Layer&, Output&, const Context&) = nullptr;
};

extern const Codec kTarGz, kTar, kTarBz2, kTarXz, kTarZst, kZip, kSquashfs, kFolder, kOci;

struct OutputOptions {
  std::string path;  // "-" is standard output
  const Codec* codec = nullptr;
  int level = 4;
  unsigned threads = 1;
  bool force = false;
  bool zip64 = true;
  bool wants_sha256 = false;
  bool is_program = false;
  std::string arcroot;
  std::string reuse;  // an older archive whose chunks may be copied
  // These are for a container image.
  std::string tag;
  std::string base;
};

// The bytes on their way to a store. Making an Output finds out whether it can be written, before
// any work is done; nothing appears there until it is encoded whole.
class Output {
 public:
  explicit Output(OutputOptions options);
  ~Output();

  const OutputOptions& options() const { return options_; }
  Store& store() const { return *store_; }
  // Where an earlier output may lie, whose unchanged parts can be copied.
  std::string reuse_path() const;
  std::uint64_t size() const { return size_; }

  void write(std::string_view bytes);
  // These account for bytes that reached the store some other way.
  void count(std::string_view bytes);
  void count_size(std::uint64_t bytes) { size_ += bytes; }
  std::string sha256();

 private:
  OutputOptions options_;
  std::unique_ptr<Store> store_;
  std::uint64_t size_ = 0;
  Sha256 sha256_;
};

}  // namespace envpack
