#include "envpack/commands/pack.hpp"

#include <array>
#include <ctime>
#include <future>

#include "envpack/archive/writer.hpp"
#include "envpack/base/path.hpp"
#include "envpack/env/environment.hpp"
#include "envpack/privacy/privacy.hpp"
#include "envpack/relocate/relocate.hpp"
#include "envpack/resolve/resolve.hpp"
#include "envpack/scan/packages.hpp"
#include "envpack/scan/walk.hpp"

namespace envpack {
namespace {

std::string dotted_date(std::time_t seconds) {
  std::tm date{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y.%m.%d", gmtime_r(&seconds, &date))};
}

// A parcel's name and version decide its file name, its top folder and where it is installed.
void apply_parcel_defaults(PackOptions& options, const Environment& environment) {
  auto& parcel = options.parcel;
  if (parcel.name.empty()) parcel.name = environment.name;
  if (parcel.version.empty())
    parcel.version = dotted_date(options.epoch.value_or(std::time(nullptr)));
  for (const auto& part : {parcel.name, parcel.distro}) {
    if (contains(part, "-")) {
      throw Error(part, "has a hyphen, which a parcel's name and distribution may not",
                  "choose another with --parcel-name or --parcel-distro");
    }
  }
  if (contains(parcel.folder(), "/"))
    throw Error(parcel.folder(), "has a slash, which a parcel's name and version may not");
  options.output.arcroot = parcel.folder();
  options.dest_prefix = join(parcel.root, parcel.folder());
  if (options.output.path.empty())
    options.output.path = parcel.folder() + '-' + parcel.distro + ".parcel";
}

// What is on disk, and what it uses from elsewhere.
void gather(Plan& plan, const PackOptions& options, Filter& filter) {
  auto answers =
      std::async(std::launch::async, interrogate, plan.environment, std::ref(plan.reporter));
  scan_environment(plan);
  plan.environment = answers.get();
  check_python(plan, options.target);
  resolve_interpreter(plan, filter);
  resolve_runtime_data(plan);
  resolve_links(plan, filter);
  read_packages(plan);
  if (options.ignore_editables) leave_out_editables(plan);
  resolve_search_path(plan, filter);
  check_requirements(plan);
  withhold_private_files(plan, filter);
  apply_selection(plan, options.selection, filter);
  withhold_private_content(plan, filter, options.selection.included_variables);
  prune_links(plan);
  classify_files(plan);
}

// Makes the tree work anywhere, in the form that the format calls for.
void prepare(Plan& plan, const PackOptions& options, Filter& filter) {
  const auto& format = *options.output.format;
  if (format.purpose == Purpose::py_files) {
    keep_only_packages(plan);
    apply_rules(plan);
  } else {
    if (options.selection.slim) strip_binaries(plan, filter);
    resolve_libraries(plan, filter);
    check_glibc(plan, options.target);
    apply_rules(plan);
    add_activation(plan);
    if (options.dest_prefix.empty()) {
      add_stub(plan);
    } else {
      rewrite_for_destination(plan, options.dest_prefix);
    }
  }
  finish_packages(plan);
  if (format.purpose == Purpose::parcel) add_parcel_metadata(plan, options.parcel);
  if (!options.entry_point.empty()) add_entry_point(plan, options.entry_point);
  if (!format.holds_links && !options.zip_symlinks) replace_links(plan);
  settle_times(plan, options.epoch);
  if (format.purpose != Purpose::py_files)
    settle_bytecode(plan, {format.keeps_times, options.compile}, filter);
  if (format.holds_links) link_duplicates(plan);
}

void make_plan(Plan& plan, const PackOptions& options) {
  plan.manifest.kind = plan.environment.kind;
  plan.manifest.python_prefix = options.python_prefix;
  Filter filter(options.patterns);
  gather(plan, options, filter);
  prepare(plan, options, filter);
  filter.warn_of_unused(plan.reporter);
  plan.manifest.prefixes =
      options.dest_prefix.empty() ? plan.environment.spellings : Strings{options.dest_prefix};
}

}  // namespace

Packed pack(PackOptions options, Reporter& reporter) {
  Plan plan{identify_environment(locate_environment(options.prefix, options.name)), reporter,
            options.output.threads};
  auto& output = options.output;
  check_not_url(output.path);
  if (output.format->purpose == Purpose::parcel) apply_parcel_defaults(options, plan.environment);
  if (output.path.empty()) output.path = plan.environment.name + '.' + options.suffix;
  if (output.path == "-") {
    plan.off_limits.insert(real_path("/proc/self/fd/1").value_or("-"));
  } else {
    const auto real = canonical_path(output.path);
    if (below(real, plan.environment.prefix)) {
      throw Error(output.path, "is or contains the environment",
                  "choose another name with --output");
    }
    plan.off_limits.insert(real);
  }
  std::optional<Destination> destination;
  if (!options.dry_run) destination.emplace(output);

  make_plan(plan, options);
  Packed packed{std::move(plan), output.path,
                options.dest_prefix.empty() ? output.arcroot : options.dest_prefix};
  if (!destination) return packed;

  const bool has_stub = packed.plan.tree.has(layout::kStub) && options.dest_prefix.empty();
  packed.reused_bytes = write_archive(
      packed.plan, has_stub ? packed.plan.manifest.prefixes : Strings(), *destination);
  destination->commit();
  packed.size = destination->size();
  packed.sha256 = destination->sha256();
  return packed;
}

Manifest describe_environment(const std::string& prefix, unsigned threads, Reporter& reporter) {
  PackOptions options;
  options.output.format = all_formats().data();
  Plan plan{identify_environment(prefix), reporter, threads};
  make_plan(plan, options);
  complete_manifest(plan, plan.manifest.prefixes);
  return std::move(plan.manifest);
}

}  // namespace envpack
