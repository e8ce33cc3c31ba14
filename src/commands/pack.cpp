#include "envpack/commands/pack.hpp"

#include <unistd.h>
#include "envpack/arrange/split.hpp"
#include "envpack/base/path.hpp"
#include "envpack/encode/image_name.hpp"
#include "envpack/manifest/parts.hpp"
#include "envpack/portable/make_portable.hpp"
#include "saved_work.hpp"

namespace envpack {
namespace {

// Fills in the options that follow from the format and from the environment.
void settle_output(PackOptions& options, const Environment& environment) {
  const auto& format = *options.format;
  auto& output = options.output;
  auto& arrangement = options.arrangement;
  arrangement.target.machine = environment.machine;
  // The times at which files were installed say nothing.
  if (!environment.lock_file.empty() && !arrangement.epoch)
    arrangement.epoch = layout::kNeutralTime;
  arrangement.has_base = !output.base.empty();
  arrangement.storage = format.codec->storage;
  arrangement.storage.holds_symlinks |= options.zip_symlinks;
  // .venv must not give a hidden file.
  const auto visible = environment.name.substr(
      std::min(environment.name.find_first_not_of('.'), environment.name.size()));
  arrangement.placement.file_name = (visible.empty() ? "env" : visible) + '.' + options.suffix;
  if (format.product->choose_place != nullptr) format.product->choose_place(arrangement, visible);
  if (output.path.empty()) output.path = arrangement.placement.file_name;
  output.arcroot = arrangement.placement.arcroot;
  output.codec = format.codec;
  if (output.tag.empty()) output.tag = default_tag(visible);
  output.is_program = format.product->delivery == Delivery::run;
  options.selection.needs_interpreter = format.product->delivery != Delivery::imported;

  if (is_url(output.path)) return;
  const auto real =
      output.path == "-" ? real_path("/proc/self/fd/1").value_or("") : canonical_path(output.path);
  if (output.path != "-" && below(real, environment.prefix))
    throw Error(output.path, "is or contains the environment", "choose another name with --output");
  options.selection.outputs = {real};
  const auto folder = canonical_path(join(parent_of(output.path), "."));
  for (const auto& name : access(folder.c_str(), R_OK) == 0 ? list_folder(folder) : Strings()) {
    if (is_dependency_file(name)) options.selection.outputs.push_back(join(folder, name));
  }
}

PackedFile write_dependencies(Image image, const PackOptions& options, const Context& context) {
  auto settings = options.output;
  settings.path.replace(settings.path.size() - name_of(settings.path).size(), std::string::npos,
                        image.dependency_file);
  settings.codec = &kTarZst;
  settings.is_program = false;
  settings.force = true;  // its name says what belongs there
  if (!options.dry_run) {
    if (auto published = find_dependency_file(settings, context))
      return {{}, settings.path, std::move(*published), true};
  }
  PackedFile file{arrange_dependencies(std::move(image), options.arrangement, context),
                  settings.path};
  if (options.dry_run) return file;
  Output output(settings);
  file.published = encode(file.layer, output, context);
  return file;
}

}  // namespace

Packed pack(PackOptions options, Reporter& reporter) {
  const Filter filter(options.patterns);
  FileFacts facts;
  const Context context{reporter, options.output.threads, filter, facts};
  const auto& target = options.arrangement.target;
  const auto& placement = options.arrangement.placement;

  Source source = acquire(options.source, target, reporter);
  const auto hold = source.hold;
  const auto& lock_file = source.environment.lock_file;
  const auto origin = lock_file.empty() ? source.environment.prefix : lock_file;
  SavedWork saved(source.environment.prefix, options.arrangement.compile, facts);
  options.arrangement.bytecode_cache = saved.bytecode_folder();
  settle_output(options, source.environment);
  // Opening the output now means that a wrong path is reported before any work is done.
  const auto output = options.dry_run ? nullptr : std::make_unique<Output>(options.output);

  Inventory inventory = collect(std::move(source), options.selection, target, context);
  Image image = make_portable(std::move(inventory), target, placement, context);
  Packed packed{{.path = options.output.path}, origin, placement, options.output.tag};
  if (options.split) {
    auto [application, dependencies] = split_image(std::move(image), options.arrangement, context);
    // The application is arranged first, since that may fail, and written last.
    packed.layer =
        options.format->product->arrange(std::move(application), options.arrangement, context);
    packed.dependencies = write_dependencies(std::move(dependencies), options, context);
  } else {
    packed.layer = options.format->product->arrange(std::move(image), options.arrangement, context);
  }
  filter.warn_of_unused(reporter);
  if (!output) return packed;
  packed.published = encode(packed.layer, *output, context);
  saved.save_facts();
  return packed;
}

}  // namespace envpack
