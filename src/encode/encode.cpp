#include "envpack/encode/encode.hpp"

#include <future>

#include "envpack/base/path.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/model/limits.hpp"
#include "envpack/prefix/judge.hpp"
#include "sink.hpp"

namespace envpack {
namespace {

// Reads every file, for the manifest's sake, and writes nothing.
class NoSink : public Sink {
 public:
  void encode(const Chunk& chunk, SliceReader& slices, Workplace) override {
    Buffer buffer;
    for (const auto& slice : chunk) {
      buffer.clear();
      slices.read(slice, buffer.extend(slice.size));
    }
  }
  void append(const Chunk&, std::size_t) override {}
  void finish() override {}
};

// Everything but the manifest, which this returns.
Manifest write_members(Layer& layer, Sink& sink, const Context& context) {
  auto& tree = layer.tree;
  Manifest manifest{layer.description};
  const auto& prefixes = manifest.prefixes;
  if (!tree.has(layout::kOwnFolder))
    tree.put(std::string(layout::kOwnFolder), {.type = EntryType::folder, .mode = 0755});
  const auto total = tree.content_size();
  check_limit(tree.size(), limits::kEntries, "entries", prefixes[0]);
  check_limit(total, limits::kTotalBytes, "bytes of content", prefixes[0]);

  SliceReader slices(tree, layer.has_stub ? prefixes : Strings(), context.facts);
  std::uint64_t done = 0;
  context.reporter.progress(done, total);
  write_tree(tree, slices, sink, context.threads,
             [&](std::uint64_t bytes) { context.reporter.progress(done += bytes, total); });
  slices.complete(manifest,
                  layer.whole
                      ? make_prefix_judge(layer.whole->tree, layer.whole->packages, prefixes)
                      : make_prefix_judge(tree, manifest.packages, prefixes),
                  context.threads);
  return manifest;
}

void write_manifest_member(const Manifest& manifest, Sink& sink, const Context& context) {
  // What readers would refuse is never published.
  auto checked =
      std::async(std::launch::async, [&] { check_manifest(manifest, manifest.prefixes[0]); });
  Content text(write_manifest(manifest));
  check_limit(text.size(), limits::kManifestBytes, "manifest bytes", manifest.prefixes[0]);
  Tree last;
  last.add(last.end(), std::string(layout::kManifest), {.content = std::move(text)});
  SliceReader slices(last, {}, context.facts);
  write_tree(last, slices, sink, context.threads, [](std::uint64_t) {});
  checked.get();
}

}  // namespace

void write_tree(const Tree& tree, SliceReader& slices, Sink& sink, unsigned threads,
                const std::function<void(std::uint64_t)>& wrote) {
  const auto chunks = cut_into_chunks(tree, sink.chunk_size());
  const auto window = window_for(threads);
  parallel_in_order(
      chunks.size(), threads,
      [&](std::size_t i, unsigned worker) {
        sink.encode(chunks[i], slices, {worker, i % window});
      },
      [&](std::size_t i) {
        sink.append(chunks[i], i % window);
        std::uint64_t bytes = 0;
        for (const auto& slice : chunks[i]) bytes += slice.size;
        wrote(bytes);
      });
}

Published encode(Layer& layer, Output& output, const Context& context) {
  const auto& codec = *output.options().codec;
  Published published{layer.description, layer.tree.size()};
  if (codec.write != nullptr) {
    published.reused_bytes = codec.write(layer, output, context);
    for (const auto& lower : layer.lower) published.entries += lower.tree.size();
  } else {
    output.write(layer.preamble);
    const auto sink = codec.open(output, layer.tree);
    const auto manifest = write_members(layer, *sink, context);
    write_manifest_member(manifest, *sink, context);
    sink->finish();
    published.entries = manifest.records.size();
    published.reused_bytes = sink->reused_bytes();
  }
  output.store().commit();
  published.size = output.size();
  published.sha256 = output.sha256();
  return published;
}

Manifest describe(Layer& layer, const Context& context) {
  NoSink sink;
  return write_members(layer, sink, context);
}

}  // namespace envpack
