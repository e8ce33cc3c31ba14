#include <ctime>

#include "envpack/elf/host_libraries.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

// GNU tar warns of times in the future and at or before 1970, and zip starts in 1980. Some slack
// allows for a file server whose clock runs ahead.
void settle_times(Tree& tree, std::optional<std::int64_t> epoch) {
  const auto latest = std::time(nullptr) + 60;
  for (auto& [path, entry] : tree) {
    entry.mtime = epoch.value_or(entry.mtime);
    if (entry.mtime < layout::kNeutralTime || entry.mtime > latest)
      entry.mtime = layout::kNeutralTime;
  }
}

void warn_of_missing_libraries(const Image& image, Reporter& reporter) {
  Strings missing;
  for (const auto& [name, users] : image.platform.host_libraries) {
    if (!is_driver_library(name))
      missing.push_back(name + " (for " + image.owners_of(users)[0] + ')');
  }
  if (image.python_prefix.empty() && !missing.empty())
    reporter.warn(
        "these libraries were not found or are excluded, so executors must supply them: " +
        list_some(missing));
}

Layer arrange(Image image, const ArrangeOptions& options, const Context& context) {
  finish_packages(image);
  return fit_environment(std::move(image), options, context);
}

}  // namespace

const Product kArchive{arrange};

Layer to_layer(Image image, const ArrangeOptions& options) {
  settle_times(image.tree, options.epoch);
  const auto& python = image.environment.python;
  return {{image.environment.kind, image.prefixes, python ? python->version : "",
           image.python_prefix, std::move(image.platform), std::move(image.packages)},
          std::move(image.tree),
          std::move(image.left_out),
          image.has_stub};
}

// Bytecode records its source's time, and only files that are final can be compared for sharing.
Layer fit_environment(Image image, const ArrangeOptions& options, const Context& context) {
  warn_of_missing_libraries(image, context.reporter);
  check_glibc(image, options.target);
  if (!options.storage.holds_symlinks) replace_links(image);
  settle_times(image.tree, options.epoch);
  auto scratch = File::in_memory();
  settle_bytecode(image, options, context, scratch);
  if (options.storage.holds_hard_links) link_duplicates(image, context);
  auto layer = to_layer(std::move(image), options);
  layer.scratch = std::move(scratch);
  return layer;
}

}  // namespace envpack
