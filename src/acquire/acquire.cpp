#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>

#include <fmt/format.h>
#include "envpack/base/error.hpp"
#include "envpack/base/file.hpp"
#include "envpack/base/path.hpp"
#include "envpack/elf/elf_file.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/syntax/shebang.hpp"
#include "envpack/unpack/relocate_tree.hpp"
#include "kinds.hpp"
#include "lock/build.hpp"
#include "pixi_activation.hpp"

namespace envpack {
namespace {

struct Kind {
  std::string_view marker;
  void (*identify)(Environment&);
};

// conda comes first: an extracted conda archive has a pyvenv.cfg too.
constexpr std::array kKinds{
    Kind{"conda-meta", identify_conda},
    Kind{"pyvenv.cfg", identify_venv},
};

const Kind* kind_of(const std::string& folder) {
  const auto* kind = std::ranges::find_if(
      kKinds, [&](const Kind& candidate) { return exists(join(folder, candidate.marker)); });
  return kind == kKinds.end() ? nullptr : kind;
}

// Scripts remember the name under which each package was installed: through a link, or before a
// move. An interpreter that exists elsewhere is somebody else's, and so is one that a script names
// which no installer generated.
void add_spellings_from_scripts(Environment& environment) {
  const auto bin = join(environment.prefix, "bin");
  for (const auto& name : list_folder(bin)) {
    const auto path = join(bin, name);
    if (!is_file(path) || access(path.c_str(), R_OK) != 0) continue;
    const auto start = File(path).read_at(0, kShebangBytes);
    const auto shebang = parse_shebang(start);
    if (!shebang || !is_python_name(name_of(shebang->program))) continue;
    const bool is_generated = contains(start, "sys.argv[0]") && contains(start, "sys.exit(") &&
                              exists(join(bin, name_of(shebang->program)));
    const auto folder = parent_of(shebang->program);
    const std::string candidate(parent_of(folder));
    if (name_of(folder) != "bin" || below("/usr", candidate)) continue;
    const auto real = real_path(candidate);
    if (real ? *real == environment.prefix : is_generated && parent_of(candidate).size() > 1) {
      add_spelling(environment, candidate);
    }
  }
}

// An extracted archive holds the prefixes that it was packed from or relocated to.
void add_spellings_from_manifest(Environment& environment) {
  if (!exists(join(environment.prefix, layout::kManifest))) return;
  for (const auto& prefix : read_manifest(environment.prefix).prefixes) {
    add_spelling(environment, prefix);
  }
  for (const auto& location : possible_locations(environment.prefix)) {
    if (location) add_spelling(environment, *location);
  }
}

Environment identify_environment(const std::string& folder) {
  const auto prefix = real_path(folder);
  if (!prefix) throw system_error(folder, "open the environment");
  if (exists(join(*prefix, "Scripts/python.exe")) || exists(join(*prefix, "python.exe"))) {
    throw not_for_linux(folder, "Windows");
  }
  const auto* kind = kind_of(*prefix);
  if (kind == nullptr || *prefix == "/") {
    throw Error(folder, "is not a Python environment: it has neither pyvenv.cfg nor conda-meta",
                "give the top folder of a venv, virtualenv (20 or later), uv or conda environment");
  }
  Environment environment;
  environment.prefix = *prefix;
  add_spelling(environment, *prefix);
  const auto given = absolute_path(folder);
  const bool given_is_right = real_path(given) == prefix;  // not so for "link/.."
  if (given_is_right) add_spelling(environment, given);
  environment.name = name_of(given_is_right ? given : *prefix);
  kind->identify(environment);
  add_spellings_from_scripts(environment);
  add_spellings_from_manifest(environment);
  return environment;
}

Environment interrogate(Environment environment, Reporter& reporter) {
  const auto as_identified = environment;
  auto steps = std::async(std::launch::async, [&] {
    return record_activation(as_identified, as_identified.activation_files, reporter);
  });
  // Few environments need activation to start Python, so the interpreter is asked meanwhile.
  std::exception_ptr failure;
  try {
    probe_python(environment);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  environment.activation = steps.get();
  if (!activated_folders(environment, "LD_LIBRARY_PATH").empty()) {
    probe_python(environment);
  } else if (failure) {
    std::rethrow_exception(failure);
  }
  return environment;
}

void note_how_it_was_built(Environment& environment, const BuiltEnvironment& built) {
  environment.name = built.name;
  environment.lock_file = built.lock_file;
  environment.project_activation = built.activation;
  environment.built_folders = {environment.prefix};
  for (const auto& base : built.bases) environment.built_folders.push_back(base.path);
}

std::string machine_of_environment(const Environment& environment, const BuiltEnvironment& built,
                                   const Target& target) {
  const auto python = built.foreign_python.empty() ? join(environment.prefix, layout::kPython)
                                                   : built.foreign_python;
  const auto start = is_file(python) ? File(python).read_at(0, 64) : "";
  if (!is_elf(start)) return target.machine.empty() ? host_machine() : target.machine;
  auto machine = machine_of(start);
  if (!target.machine.empty() && machine != target.machine) {
    throw Error(environment.prefix,
                fmt::format("is for {}, and the target is {}", machine, target.machine),
                "build one for that CPU from its lock file, with --from");
  }
  return machine;
}

void check_python(const Environment& environment, const Target& target) {
  const auto& python = environment.python;
  if (target.python.empty() || (python && (python->version + '.').starts_with(target.python + '.')))
    return;
  throw Error(
      environment.prefix,
      fmt::format("has {}, and the target is Python {}",
                  python ? "Python " + python->version : "no Python", target.python),
      fmt::format("create the environment with Python {}: Spark needs the driver's minor version",
                  target.python));
}

}  // namespace

Source acquire(const SourceSpec& spec, const Target& target, Reporter& reporter) {
  auto built = std::make_shared<BuiltEnvironment>();
  if (!spec.lock.path.empty()) *built = build_from_lock(spec.lock, target, reporter);
  auto environment = identify_environment(
      built->folder.path.empty() ? locate_environment(spec.prefix, spec.name) : built->folder.path);
  if (spec.lock.path.empty()) {
    environment.project_activation = find_pixi_activation(environment.prefix, reporter);
  } else {
    note_how_it_was_built(environment, *built);
  }
  environment.machine = machine_of_environment(environment, *built, target);
  return {environment,
          [environment, target, built, &reporter] {
            auto answered = interrogate(environment, reporter);
            if (auto& python = answered.python; python && answered.machine != host_machine()) {
              if (!built->foreign_python.empty())
                describe_from_files(answered, built->foreign_python, *python);
              python->compiler = built->host_python;
            }
            check_python(answered, target);
            return answered;
          },
          built};
}

void add_spelling(Environment& environment, std::string_view path) {
  auto spelling = normalize(path);
  auto& known = environment.spellings;
  if (spelling.size() > 1 && spelling.starts_with('/') &&
      std::ranges::find(known, spelling) == known.end()) {
    known.push_back(std::move(spelling));
  }
}

Error base_is_gone(const std::string& expected, const std::string& by) {
  return {expected, "is gone, but " + by + " expects the base interpreter there",
          "reinstall that Python, or create the environment again"};
}

Error not_for_linux(const std::string& prefix, const std::string& system) {
  return {prefix, "is a " + system + " environment, and envpack packs Linux environments only",
          "create the environment on Linux, in a container if need be"};
}

bool is_environment(const std::string& folder) {
  return kind_of(folder) != nullptr || exists(join(folder, layout::kNeeds));
}

}  // namespace envpack
