#include "arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "console.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "pack_flags.hpp"
#include "reference.hpp"
#include "settings.hpp"

namespace envpack {
namespace {

class Parser {
 public:
  Parser() {
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("--version", "envpack " ENVPACK_VERSION, "Show the version");
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(32);
    define_input();
    define_building();
    define_output();
    define_placement();
    define_checks();
    define_common(app_);
    define_commands();
  }

  Arguments parse(Strings words) {
    if (!words.empty() && words[0] == "pack") words.erase(words.begin());
    std::ranges::reverse(words);
    app_.parse(words);
    if (threads_ == 0)
      throw CLI::ValidationError("--n-threads must be 1 or more, or -1 for all cores");
    arguments_.threads = arguments_.pack.output.threads =
        threads_ < 0 ? usable_cores() : static_cast<unsigned>(threads_);
    take_folder();
    for (const auto* option : app_.parse_order()) {
      flags_.given.insert(option->get_name());
      const auto& values = option->results();
      const bool is_include = option->check_lname("include");
      if (is_include || option->check_lname("exclude")) {
        auto& patterns = arguments_.pack.patterns;
        const auto seen = std::ranges::count(patterns, is_include, &Pattern::include);
        patterns.push_back({is_include, values.at(static_cast<std::size_t>(seen))});
      }
    }
    if (app_.get_subcommands().empty()) {
      if (const auto fault = complete_pack_options(flags_, arguments_); !fault.empty())
        throw CLI::ValidationError(fault);
    } else {
      arguments_.command = app_.get_subcommands()[0]->get_name();
      for (const auto* common : {"--n-threads", "--json", "--quiet"}) flags_.given.erase(common);
      if (!flags_.given.empty())
        throw CLI::ValidationError(*flags_.given.begin() + " applies only to packing");
    }
    return arguments_;
  }

  const CLI::App& app() const { return app_; }

  CommandSpec spec_of(const CLI::App& command) const {
    CommandSpec spec{&command == &app_ ? "" : command.get_name(), command.get_description(), {}};
    for (const auto* option : command.get_options()) {
      auto& row = spec.options.emplace_back();
      for (const auto& name : option->get_snames()) row.flags.push_back("-" + name);
      for (const auto& name : option->get_lnames()) row.flags.push_back("--" + name);
      row.value = row.flags.empty() ? option->get_name() : option->get_option_text();
      row.help = option->get_description();
      if (const auto found = choices_.find(option); found != choices_.end())
        row.choices = found->second;
    }
    return spec;
  }

 private:
  // One word that is neither an option nor a command is the environment's folder.
  void take_folder() {
    auto words = app_.remaining(true);
    const bool follows_dashes = std::erase(words, "--") > 0;
    if (words.empty()) return;
    if (words.size() > 1 || (words[0].starts_with('-') && !follows_dashes) ||
        !app_.get_subcommands().empty() || app_.count("--prefix") + app_.count("--name") > 0)
      throw CLI::ExtrasError(words);
    arguments_.pack.source.prefix = words[0];
    flags_.given.insert("--prefix");
  }

  template <typename Value>
  CLI::Option* option(CLI::App& app, const std::string& names, const std::string& value_name,
                      Value& value, const std::string& help) {
    return app.add_option(names, value, help)->option_text(value_name)->allow_extra_args(false);
  }

  CLI::Option* text(const std::string& names, const std::string& value_name, std::string& value,
                    const std::string& help) {
    return option(app_, names, value_name, value, help);
  }

  void repeatable(const std::string& names, const std::string& value_name, Strings& values,
                  const std::string& help) {
    option(app_, names, value_name, values, help + "; may be repeated")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void one_of(CLI::Option* option, const Strings& choices) {
    option->transform(CLI::IsMember(choices, CLI::ignore_case));
    option->description(
        fmt::format("{}. One of: {}", option->get_description(), fmt::join(choices, ", ")));
    choices_[option] = choices;
  }

  void define_input() {
    auto& pack = arguments_.pack;
    auto* prefix = text("-p,--prefix", "PATH", pack.source.prefix,
                        "The environment's folder, which may also be given by itself. Default: the "
                        "active environment, else ./.venv, else ./.pixi/envs/default");
    app_.allow_extras();
    text("-n,--name", "NAME", pack.source.name,
         "The name of a conda, mamba or micromamba environment")
        ->excludes(prefix);
    repeatable("--exclude", "PATTERN", patterns_,
               "Leave out the files whose whole path matches; * also matches /");
    repeatable("--include", "PATTERN", patterns_,
               "Put back files that an earlier option left out, or that stay out by default");
    repeatable("--include-variable", "NAME", pack.selection.included_variables,
               "Record a variable of activation that would stay out as private");
    repeatable("--exclude-package", "NAME", pack.selection.excluded_packages,
               "Leave out a distribution or conda package");
    repeatable("--bundle-library", "NAME", pack.selection.libraries,
               "Pack a library of this host that code opens by name, such as libmagic.so.1");
    app_.add_flag(
        "--slim", pack.selection.slim,
        "Leave out headers, static libraries, documentation, test suites and debug sections");
    app_.add_flag("--compile", pack.arrangement.compile,
                  "Add missing bytecode, so that workers need not compile modules on import");
    app_.add_flag("--ignore-editable-packages", pack.selection.ignore_editables,
                  "Leave editable installs out instead of copying their code in");
    app_.add_flag("--ignore-missing-files")
        ->description("Accepted as in conda-pack; envpack always packs what is on disk");
  }

  void define_building() {
    auto& lock = arguments_.pack.source.lock;
    text("--from", "PATH", lock.path,
         "Build the environment from a project's folder, or from its uv.lock, pylock.toml, "
         "requirements.txt, poetry.lock, environment.yml, pixi.lock, or conda explicit or "
         "conda-lock file");
    text("--python", "VERSION", lock.python,
         "With --from: the version or the path of Python. Default: what the project asks for");
    repeatable("--group", "NAME", lock.groups,
               "With --from: add a dependency group or a conda-lock category, or choose a pixi "
               "environment");
    repeatable("--extra", "NAME", lock.extras, "With --from: add an extra of the project");
    app_.add_flag("--no-compile")->description("With --from: add no bytecode");
  }

  void define_output() {
    auto& pack = arguments_.pack;
    text("-o,--output", "PATH", pack.output.path,
         "The file to write, an s3://, gs://, abfss:// or hdfs:// URL, or - for standard output. "
         "Default: the environment's name with the "
         "format's suffix");
    Strings formats{"infer"};
    for (const auto& format : all_formats()) {
      for (const auto name : split(format.names, " ")) formats.emplace_back(name);
    }
    one_of(
        text("--format", "FORMAT", flags_.format, "Default: from the output's suffix, else tar.gz"),
        formats);
    app_.add_flag(
        "--split", pack.split,
        "Write the local projects to the output, and all else to a file beside it that is "
        "named by its content, and that each node extracts once");
    repeatable("--application", "NAME", pack.selection.application_packages,
               "Count this package as a local project");
    option(app_, "--compress-level", "LEVEL", pack.output.level,
           "From 0 to 9, or to 19 for tar.zst. Default: 4, but 7 for tar.zst and 3 for oci");
    app_.add_flag("-f,--force", pack.output.force,
                  "Replace the output, reusing its unchanged chunks, and create its folder");
    text("--reuse", "PATH", pack.output.reuse,
         "An older archive whose unchanged chunks save time; it need not exist");
    app_.add_flag("--zip-symlinks", pack.zip_symlinks,
                  "Store links in a zip as links, which Spark and YARN break");
    app_.add_flag_callback(
        "--no-zip-64", [&] { pack.output.zip64 = false; }, "Fail rather than use ZIP64 extensions");
    text("--entry-point", "NAME", pack.arrangement.entry_point,
         "For exe and oci: run module:function, or a script in bin/, instead of Python");
    text("--tag", "NAME", pack.output.tag,
         "For oci: the image's name and tag. Default: the environment's name");
    text("--base", "PATH", pack.output.base,
         "For oci: a local OCI folder or archive to build on; PATH:TAG chooses among its images");
    one_of(text("--for", "CONSUMER", arguments_.consumer,
                "The system for which the summary prints settings"),
           consumer_names());
  }

  void define_placement() {
    auto& pack = arguments_.pack;
    text("--arcroot", "PATH", pack.arrangement.placement.arcroot,
         "A folder within the archive to hold the environment");
    text("-d,--dest-prefix", "PATH", pack.arrangement.placement.fixed_prefix,
         "Write this path into every file that names the environment's folder. The archive then "
         "has no stub, which is the program bin/envpack-unpack that does this after extraction");
    text("--python-prefix", "PATH", pack.arrangement.target.python_prefix,
         "Leave the interpreter out, and link to the executors' own under this prefix");
    text("--parcel-root", "PATH", pack.arrangement.parcel.root,
         "Where parcels are installed. Default: " + pack.arrangement.parcel.root);
    text("--parcel-name", "NAME", pack.arrangement.parcel.name,
         "The parcel's name, without hyphens. Default: the environment's name");
    text("--parcel-version", "VERSION", pack.arrangement.parcel.version,
         "The parcel's version. Default: today, as YYYY.MM.DD");
    text("--parcel-distro", "NAME", pack.arrangement.parcel.distro,
         "The parcel's distribution. Default: " + pack.arrangement.parcel.distro);
  }

  void define_checks() {
    auto& pack = arguments_.pack;
    Strings systems;
    for (const auto& system : kSystems) systems.emplace_back(system.name);
    one_of(text("--target", "SYSTEM", flags_.system,
                "The system that the archive must run on. A glibc is carried only if that system "
                "needs it"),
           systems);
    one_of(text("--arch", "CPU", pack.arrangement.target.machine,
                "The executors' CPU. Default: the environment's, or with --from this machine's"),
           {"x86_64", "aarch64"});
    text("--target-glibc", "X.Y", pack.arrangement.target.glibc,
         "The same for a system with this glibc");
    text("--target-python", "X.Y", pack.arrangement.target.python,
         "Fail unless the environment has this Python");
    app_.add_flag("--dry-run", pack.dry_run,
                  "List what would be packed and what left out, and write nothing");
  }

  void define_common(CLI::App& app) {
    option(app, "-j,--n-threads", "N", threads_, "Threads to use. Default: -1, all usable cores")
        ->check(CLI::Range(-1, 1024));
    app.add_flag("--json", arguments_.json,
                 "Print the result as JSON, and nothing else, on standard output");
    app.add_flag("-q,--quiet", arguments_.quiet,
                 "Print only warnings and errors on standard error");
  }

  CLI::App& command(const std::string& name, const std::string& help,
                    const std::vector<std::pair<std::string, std::string>>& operands) {
    auto& app = *app_.add_subcommand(name, help);
    for (const auto& [operand, meaning] : operands) {
      app.add_option(operand, operand == operands[0].first ? arguments_.first : arguments_.second,
                     meaning)
          ->required()
          ->type_name("");
    }
    return app;
  }

  void define_commands() {
    constexpr auto kAny = "An archive, an extracted archive or an environment";
    auto& unpack = command(
        "unpack",
        "Extract an archive, check it, and write its new path into the files that name the old one",
        {{"ARCHIVE", "An archive or executable that envpack wrote"},
         {"DIR", "A new or empty folder"}});
    unpack.add_flag("-f,--force", arguments_.force,
                    "Refresh a folder that holds only what envpack wrote there");
    unpack.add_flag("--application-only", arguments_.application_only,
                    "Of a split archive, extract only the application, as Spark does. It then "
                    "runs on the dependencies in the cache");
    define_common(unpack);
    define_common(command(
        "inspect", "Show what an archive holds and what it needs of a host",
        {{"PATH", "An archive, - for standard input, an extracted archive or an environment"}}));
    auto& verify =
        command("verify", "Check every file against the list of hashes that the archive carries",
                {{"PATH", "An archive, - for standard input, or an extracted archive"}});
    verify.add_flag("--run", arguments_.run,
                    "Also import each package, and fail if anything but glibc loads from outside");
    define_common(verify);
    define_common(command(
        "diff", "List the packages and files that differ; exit 1 if any do, and 2 on failure",
        {{"A", kAny}, {"B", kAny}}));
    auto& cache = command(
        "cache", "Show what envpack keeps in this user's caches, or remove all that is not in use",
        {{"ACTION", "What to do. Default: list"}});
    one_of(cache.get_option("ACTION")->required(false), {"list", "clear"});
    define_common(cache);
    auto& generate = command("generate", "Print shell completions or the command reference",
                             {{"KIND", "What to print"}});
    one_of(generate.get_option("KIND"), reference_kinds());
  }

  CLI::App app_{
      "Pack a Python environment into an archive that runs as extracted, on a host with no Python",
      "envpack"};
  Arguments arguments_;
  PackFlags flags_;
  Strings patterns_;  // only their order matters, and parse() reads that
  int threads_ = -1;
  std::map<const CLI::Option*, Strings> choices_;
};

}  // namespace

Parsed parse_arguments(Strings words) {
  Parser parser;
  try {
    return {parser.parse(std::move(words)), std::nullopt};
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return {{}, parser.app().exit(error)};
    Console(false).error({{}, error.what(), "see envpack --help"});
    return {{}, 2};
  }
}

Specs command_specs() {
  const Parser parser;
  Specs specs{parser.spec_of(parser.app())};
  for (const auto* command : parser.app().get_subcommands(nullptr))
    specs.push_back(parser.spec_of(*command));
  return specs;
}

}  // namespace envpack
