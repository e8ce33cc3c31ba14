#include "envpack/commands/pack.hpp"

#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/portable/make_portable.hpp"

namespace envpack {
namespace {

// Fills in the options that follow from the format and from the environment's name.
void settle_output(PackOptions& options, const Environment& environment) {
  const auto& format = *options.format;
  auto& output = options.output;
  auto& arrangement = options.arrangement;
  arrangement.storage = format.codec->storage;
  arrangement.storage.holds_symlinks |= options.zip_symlinks;
  arrangement.placement.file_name = environment.name + '.' + options.suffix;
  if (format.product->choose_place != nullptr)
    format.product->choose_place(arrangement, environment.name);
  if (output.path.empty()) output.path = arrangement.placement.file_name;
  output.arcroot = arrangement.placement.arcroot;
  output.codec = format.codec;
  output.is_program = format.product->delivery == Delivery::run;
  check_not_url(output.path);
  options.selection.output =
      output.path == "-" ? real_path("/proc/self/fd/1").value_or("") : canonical_path(output.path);
  if (output.path != "-" && below(options.selection.output, environment.prefix))
    throw Error(output.path, "is or contains the environment", "choose another name with --output");
}

}  // namespace

Packed pack(PackOptions options, Reporter& reporter) {
  const Filter filter(options.patterns);
  const Context context{reporter, options.output.threads, filter};
  const auto& target = options.arrangement.target;
  const auto& placement = options.arrangement.placement;

  Source source = acquire(options.source, target, reporter);
  const auto prefix = source.environment.prefix;
  settle_output(options, source.environment);
  // Opening the output now means that a wrong path is reported before any work is done.
  const auto output = options.dry_run ? nullptr : std::make_unique<Output>(options.output);

  Inventory inventory = collect(std::move(source), options.selection, target, context);
  Image image = make_portable(std::move(inventory), target, placement, context);
  Layer layer = options.format->product->arrange(std::move(image), options.arrangement, context);
  filter.warn_of_unused(reporter);
  Published published = output ? encode(layer, *output, context) : Published();
  return {std::move(layer), prefix, options.output.path, placement, std::move(published)};
}

}  // namespace envpack
