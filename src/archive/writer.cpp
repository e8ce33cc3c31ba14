#include "envpack/archive/writer.hpp"

#include <future>

#include "envpack/base/path.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/model/limits.hpp"
#include "envpack/scan/prefix_judge.hpp"
#include "sink.hpp"

namespace envpack {
namespace {

// Loads and keeps nothing.
class NoSink : public Sink {
 public:
  void encode(const Chunk& chunk, Loader& loader, Place) override {
    Buffer buffer;
    for (const auto& slice : chunk) {
      buffer.clear();
      loader.load(slice, buffer.extend(slice.size));
    }
  }
  void append(const Chunk&, std::size_t) override {}
  void finish() override {}
};

void write_tree(const Tree& tree, Loader& loader, Sink& sink, unsigned threads,
                const std::function<void(std::uint64_t)>& wrote) {
  const auto chunks = cut_into_chunks(tree, sink.chunk_size());
  const auto window = window_for(threads);
  parallel_in_order(
      chunks.size(), threads,
      [&](std::size_t i, unsigned worker) {
        sink.encode(chunks[i], loader, {worker, i % window});
      },
      [&](std::size_t i) {
        sink.append(chunks[i], i % window);
        std::uint64_t bytes = 0;
        for (const auto& slice : chunks[i]) bytes += slice.size;
        wrote(bytes);
      });
}

// Everything but the manifest, which this completes.
void write_members(Plan& plan, const Strings& spellings, Sink& sink) {
  if (!plan.tree.has(layout::kOwnFolder)) {
    plan.tree.put(std::string(layout::kOwnFolder), {.type = EntryType::folder, .mode = 0755});
  }
  std::uint64_t total = 0;
  for (const auto& [path, entry] : plan.tree) total += entry.size();
  check_limit(plan.tree.size(), limits::kEntries, "entries", plan.environment.prefix);
  check_limit(total, limits::kTotalBytes, "bytes of content", plan.environment.prefix);

  Loader loader(plan.tree, spellings);
  std::uint64_t done = 0;
  plan.reporter.progress(done, total);
  write_tree(plan.tree, loader, sink, plan.threads,
             [&](std::uint64_t bytes) { plan.reporter.progress(done += bytes, total); });
  loader.complete(plan.manifest, make_prefix_judge(plan), plan.threads);
}

void write_manifest_member(const Plan& plan, Sink& sink) {
  // What readers would refuse is never published.
  auto checked = std::async(std::launch::async,
                            [&] { check_manifest(plan.manifest, plan.environment.prefix); });
  Content text(write_manifest(plan.manifest));
  check_limit(text.size(), limits::kManifestBytes, "manifest bytes", plan.environment.prefix);
  Tree last;
  last.add(last.end(), std::string(layout::kManifest), {.content = std::move(text)});
  Loader loader(last, {});
  write_tree(last, loader, sink, plan.threads, [](std::uint64_t) {});
  checked.get();
}

}  // namespace

std::uint64_t write_archive(Plan& plan, const Strings& spellings, Destination& destination) {
  const auto sink = destination.options().format->open(destination, plan.tree);
  write_members(plan, spellings, *sink);
  write_manifest_member(plan, *sink);
  sink->finish();
  return sink->reused_bytes();
}

void complete_manifest(Plan& plan, const Strings& spellings) {
  NoSink sink;
  write_members(plan, spellings, sink);
}

}  // namespace envpack
