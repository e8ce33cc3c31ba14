#include "compile.hpp"

#include "bytecode_cache.hpp"
#include "envpack/base/assets.hpp"
#include "envpack/base/bytes.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

std::string with_length(std::string_view bytes) {
  return bytes_of(std::uint64_t{bytes.size()}).append(bytes);
}

// marshal's output depends on what its process did before. Batches therefore follow the paths,
// never the thread count, and a change to one package leaves the others' bytes alone.
std::vector<std::size_t> batch_starts(const Image& image,
                                      const std::vector<const Tree::Item*>& sources) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i < sources.size(); ++i) {
    if ((hash_bytes(sources[i]->first)[0] == 0 && i - starts.back() > 32) ||
        is_of_application(image, *sources[i]) != is_of_application(image, *sources[i - 1]))
      starts.push_back(i);
  }
  starts.push_back(sources.size());
  return starts;
}

std::string output_of(const Command& job) {
  const auto outcome = Process(job).wait();
  if (outcome.status != 0)
    throw Error(job.arguments[0], "failed to compile bytecode: " + outcome.reason());
  return outcome.output.read_all();
}

}  // namespace

std::vector<std::optional<Content>> compile_sources(const Image& image,
                                                    const std::vector<const Tree::Item*>& sources,
                                                    const std::string& cache, unsigned threads,
                                                    const File& store) {
  std::vector<std::optional<Content>> bodies(sources.size());
  if (sources.empty()) return bodies;
  const auto& python = *image.environment.python;
  const auto starts = batch_starts(image, sources);
  std::vector<std::string> outputs(window_for(threads));
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;

  const auto compile = [&](std::size_t batch, unsigned) {
    Command job{
        .arguments = {python.compiler, "-S", "-s", "-B", "-c", std::string(asset("compile.py"))},
        .variables = python.variables,
        .forbid_writes = true};
    for (auto i = starts[batch]; i < starts[batch + 1]; ++i) {
      job.input +=
          with_length(sources[i]->first) + with_length(read_all(sources[i]->second.content));
    }
    const auto key = hash_bytes(python.compiler + '\0' + python.version + '\0' +
                                job.arguments.back() + job.input);
    // The application changes too often to be worth keeping.
    const bool is_kept = !is_of_application(image, *sources[starts[batch]]);
    outputs[batch % outputs.size()] =
        recall_or_make(is_kept ? cache : "", key, [&] { return output_of(job); });
  };
  const auto keep = [&](std::size_t batch) {
    const auto& output = outputs[batch % outputs.size()];
    const auto base = store.size();
    store.write_at(base, output);
    for (std::uint64_t at = 0; at < output.size(); at += 8 + ranges.back().second) {
      ranges.emplace_back(base + at + 8, value_at<std::uint64_t>(output, at));
    }
  };
  parallel_in_order(starts.size() - 1, threads, compile, keep);
  forget_unused(cache);

  const Content all(store.handle_path(), store.status());
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const auto [offset, size] = ranges.at(i);
    if (size == 0) continue;
    bodies[i] = all;
    bodies[i]->apply({{0, offset, ""}, {offset + size, all.size() - offset - size, ""}});
  }
  return bodies;
}

}  // namespace envpack
