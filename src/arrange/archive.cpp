#include <ctime>

#include <algorithm>
#include "envpack/base/path.hpp"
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

// conda installs all that a package needs. A library that it left out is for an optional module,
// which does not load in the source either.
bool is_for_optional_module(const Image& image, const std::string& name, const Strings& users,
                            const Filter& filter) {
  return std::ranges::all_of(users,
                             [&](const auto& user) {
                               const auto* real = image.tree.find(real_program_of(user));
                               return (real != nullptr ? real : image.tree.find(user))->is_padded;
                             }) &&
         filter.verdict(join(layout::kLibraries, name)).empty() &&
         std::ranges::none_of(image.left_out,
                              [&](const auto& item) { return name_of(item.path) == name; });
}

Layer arrange(Image image, const ArrangeOptions& options, const Context& context) {
  finish_packages(image);
  if (image.part == Part::application) add_stand_ins(image);
  return fit_environment(std::move(image), options, context);
}

}  // namespace

const Product kArchive{arrange};

void check_environment(const Image& image, const ArrangeOptions& options, const Context& context) {
  Strings missing;
  for (const auto& [name, users] : image.platform.host_libraries) {
    if (!is_driver_library(name) && !is_for_optional_module(image, name, users, context.filter))
      missing.push_back(name + " (for " + image.owners_of(users)[0] + ')');
  }
  if (image.python_prefix.empty() && !missing.empty())
    context.reporter.warn(
        "these libraries were not found or are excluded, so executors must supply them: " +
        list_some(missing));
  check_glibc(image, options.target);
}

Layer to_layer(Image image, const ArrangeOptions& options) {
  settle_times(image.tree, options.epoch);
  const auto& python = image.environment.python;
  return {
      {image.environment.kind, image.prefixes, python ? python->version : "", image.python_prefix,
       std::move(image.platform), std::move(image.packages), image.part, image.dependency_file},
      std::move(image.tree),
      std::move(image.left_out),
      image.has_stub,
      {},
      {},
      image.whole};
}

Layer fit_environment(Image image, const ArrangeOptions& options, const Context& context) {
  if (image.part == Part::whole) check_environment(image, options, context);
  return fit_to_storage(std::move(image), options, context);
}

// Bytecode records its source's time, and only files that are final can be compared for sharing.
Layer fit_to_storage(Image image, const ArrangeOptions& options, const Context& context) {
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
