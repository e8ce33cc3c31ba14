#include <fmt/format.h>

#include <algorithm>

#include "compile.hpp"
#include "envpack/base/bytes.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"
#include "envpack/syntax/pyc.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

std::string header_for(std::uint32_t magic, const Entry& source, const ArrangeOptions& options) {
  return bytes_of(options.storage.keeps_times
                      ? timestamp_header(magic, source.mtime, source.content.size())
                      : checked_hash_header(magic, read_all(source.content)));
}

// Brings a .pyc file's header in line with its source; false if the file must go instead.
bool mend(const Tree& tree, Tree::Item& item, const ArrangeOptions& options, FileFacts& facts) {
  const auto* source = tree.follow(source_of_bytecode(item.first));
  if (source == nullptr || !source->is_file()) return true;
  const auto& text = source->content;
  if (!text.is_source_unedited()) return false;
  if (source->mtime == text.source_mtime() && options.storage.keeps_times) return true;

  auto& content = item.second.content;
  const auto header = read_pyc_header(content, facts);
  if (header.is_hash_based()) return true;
  if (!header.is_known() || content.size() < sizeof header ||
      header.check != timestamp_header(header.magic, text.source_mtime(), text.size()).check)
    return false;
  content.apply({{0, sizeof header, header_for(header.magic, *source, options)}});
  return true;
}

void mend_bytecode(Image& image, const ArrangeOptions& options, const Context& context) {
  const auto files = image.tree.select(
      [](const auto& item) { return item.second.is_file() && item.first.ends_with(".pyc"); });
  std::vector<char> kept(files.size());
  parallel_for(files.size(), context.threads, [&](std::size_t i, unsigned) {
    kept[i] = static_cast<char>(mend(image.tree, *files[i], options, context.facts));
  });
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (kept[i] == 0) image.leave_out(files[i]->first, "stale bytecode");
  }
}

std::string bytecode_path(const Image& image, std::string_view source) {
  const auto name = name_of(source);
  return join(parent_of(source),
              fmt::format("__pycache__/{}.{}.pyc", name.substr(0, name.size() - 3),
                          image.environment.python->cache_tag));
}

void add_bytecode(Image& image, const ArrangeOptions& options, const Context& context,
                  const File& scratch) {
  std::vector<const Tree::Item*> sources;
  std::size_t modules = 0;
  std::size_t missing = 0;
  for (const auto& item : image.tree) {
    const auto& [path, entry] = item;
    if (!entry.is_file() || !path.ends_with(".py") || !path.starts_with("lib")) continue;
    // What envpack wrote or rewrote is always compiled; some of it runs at every start.
    const bool wanted = options.compile || !entry.content.is_source_unedited();
    // Only every 16th module is looked up, since the count is just for a hint.
    const bool sampled = ++modules % 16 == 0;
    if (!wanted && !sampled) continue;
    const auto target = bytecode_path(image, path);
    if (image.tree.has(target) || !context.filter.verdict(target).empty()) continue;
    if (wanted) {
      sources.push_back(&item);
    } else {
      missing += 16;
    }
  }
  if (image.environment.lock_file.empty() && missing > 200 && missing > modules / 4) {
    context.reporter.note(
        "many modules have no bytecode, so each worker compiles them on import; --compile adds it");
  }
  const auto bodies =
      compile_sources(image, sources, options.bytecode_cache, context.threads, scratch);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!bodies[i]) continue;
    const auto& [path, source] = *sources[i];
    Entry entry{.package = source.package, .mtime = source.mtime, .content = *bodies[i]};
    const auto magic = value_at<std::uint32_t>(ContentReader(entry.content).read(0, 4));
    entry.content.apply({{0, sizeof magic, header_for(magic, source, options)}});
    image.tree.put(bytecode_path(image, path), std::move(entry));
  }
}

}  // namespace

void settle_bytecode(Image& image, const ArrangeOptions& options, const Context& context,
                     const File& scratch) {
  mend_bytecode(image, options, context);
  auto& python = image.environment.python;
  if (!python) return;
  // Bytecode is the same for every CPU.
  if (python->compiler.empty() && options.compile) {
    const auto found = find_program(python->folder_name, variable("PATH"));
    if (!found) {
      throw Error(image.environment.prefix, "is for another CPU, so its own Python cannot compile",
                  "put " + python->folder_name + " on PATH, or leave out --compile");
    }
    python->compiler = *found;
  }
  if (!python->compiler.empty()) add_bytecode(image, options, context, scratch);
}

}  // namespace envpack
