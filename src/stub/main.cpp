// The static program in every archive. Its name, a launcher's question or an archive at its end
// says what it does.

#include <fmt/format.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "application.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"
#include "envpack/cache/cache.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/unpack/extract.hpp"
#include "envpack/unpack/relocate_tree.hpp"
#include "view.hpp"

namespace envpack {
namespace {

// Standard output may carry a worker's protocol, so everything goes to standard error.
void say(std::string_view text) {
  fmt::print(stderr, "envpack: {}\n", printable(text));
}

class PlainReporter : public Reporter {
 public:
  void note(const std::string& text) override { say(text); }
  void warn(const std::string& text) override { say("warning: " + text); }
};

// The name in bin/ that led to the stub, which may be a link's.
std::string name_in_bin(const std::string& called, const std::string& self) {
  for (const auto& step : link_chain(called)) {
    if (real_path(join(parent_of(step), ".")) == parent_of(self)) return std::string(name_of(step));
  }
  return std::string(name_of(self));
}

[[noreturn]] void become(Strings command, const Strings& arguments) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  execv(command[0].c_str(), c_array(command).data());
  throw system_error(command[0], "run");
}

// The index holds a hash of every chunk, so its own hash names the content.
std::string extracted_environment(const std::string& self, const Locator& locator,
                                  Reporter& reporter) {
  const auto folder = cached_folder(
      {to_hex(locator.index.packed_hash), std::string(name_of(self)), [&](const std::string& root) {
         install_archive(members_of({File(self), locator}, usable_cores()), root,
                         {root, true, true}, reporter);
       }});
  folder.keep();
  return folder.path;
}

// Spark and YARN put a job's files in its current folder. On a driver they lie side by side.
std::string with_dependencies(const std::string& root, std::string_view called,
                              std::string_view real, Reporter& reporter) {
  if (!is_application(root)) return root;
  return joined_environment(root,
                            {std::string(parent_of(absolute_path(std::string(called)))),
                             std::string(parent_of(real)), absolute_path(".")},
                            reporter);
}

// A tree that the stub has joined is right as it is.
bool needs_relocating(const std::string& root) {
  return !is_relocated(root, root) && !exists(join(root, layout::kJoined));
}

void relocate(const std::string& root, Reporter& reporter) {
  if (needs_relocating(root))
    relocate_tree(root, read_manifest(root), root, usable_cores(), reporter);
}

// Where the paths that are compiled into the tree's programs are right.
std::string root_to_run_from(const std::string& root) {
  if (!variable("ENVPACK_NO_VIEW").empty() || !needs_relocating(root)) return root;
  try {
    return view_of(root);
  } catch (const std::exception& failure) {
    say("warning: conda's libraries will not find their data files, since no relocated view could "
        "be made (" +
        as_error(failure).message() + "); set ENVPACK_CACHE to a writable folder");
    return root;
  }
}

// A launcher has asked where to run from, and is started again with the answer.
[[noreturn]] void answer_launcher(const std::string& launcher, const std::string& called,
                                  Strings arguments) {
  // In a view, the stub is a link to the tree's, and the launcher knew the way to the view's.
  const auto asked = canonical_path(std::string(parent_of(parent_of(called))));
  const auto tree = tree_behind(asked);
  PlainReporter reporter;
  const auto root =
      asked != tree ? asked : root_to_run_from(with_dependencies(tree, tree, tree, reporter));
  // Python takes its prefix from this path, unless that is in a venv made from the archive.
  if (root != tree && real_path(launcher) == real_path(join(asked, layout::kPython))) {
    const auto path = contains(arguments[0], "/")
                          ? arguments[0]
                          : find_program(arguments[0], variable("PATH")).value_or("");
    const auto home = canonical_path(join(parent_of(path), ".."));
    const auto own = join(root, "bin/" + std::string(name_of(path)));
    if (home == tree || home == root || !exists(join(home, "pyvenv.cfg")))
      arguments[0] = real_path(own) == real_path(join(root, layout::kPython))
                         ? own
                         : join(root, layout::kPython);
  }
  auto variables = all_variables();
  std::erase_if(variables, [](const auto& text) { return text.starts_with(launch::kAskForView); });
  variables.push_back(launch::kUseRoot + root);
  execve(launcher.c_str(), c_array(arguments).data(), c_array(variables).data());
  throw system_error(launcher, "run");
}

int unpack_command(const std::string& root, const Strings& arguments, Reporter& reporter) {
  if (arguments.size() > 1 && arguments[0] == "--run") {
    become({join(root_to_run_from(root), "bin/" + arguments[1])},
           {arguments.begin() + 2, arguments.end()});
  }
  bool verbose = false;
  for (const auto& argument : arguments) {
    if (argument == "--version") {
      fmt::print("envpack-unpack {}\n", ENVPACK_VERSION);
      return 0;
    }
    if (argument == "--print-root") {
      fmt::print("{}", root_to_run_from(root));
      return 0;
    }
    verbose = argument == "-v" || argument == "--verbose";
    if (verbose) continue;
    const bool wants_help = argument == "-h" || argument == "--help";
    fmt::print(wants_help ? stdout : stderr,
               "usage: envpack-unpack [--verbose] [--version] [--print-root] [--run NAME ...]\n"
               "Rewrites the paths compiled into this environment to where it now lies.\n"
               "--print-root instead prints the folder that its programs run from,\n"
               "and --run runs one of them from there.\n");
    return wants_help ? 0 : 2;
  }
  relocate(root, reporter);
  if (verbose) say("relocated to " + root);
  return 0;
}

int run(const Strings& words) {
  const Strings arguments(words.begin() + (words.empty() ? 0 : 1), words.end());
  PlainReporter reporter;
  // Unlike argv[0] this is always a path, and unlike /proc/self/exe it needs no /proc.
  const std::string called =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  const auto self = real_path(called).value_or(called);
  if (const auto launcher = variable(std::string(before(launch::kAskForView, "=")).c_str());
      !launcher.empty() && !words.empty())
    answer_launcher(launcher, called, words);
  if (const auto locator = ChunkedGzip::find_locator(File(self))) {
    const auto root = extracted_environment(self, *locator, reporter);
    become(read_entry_point(with_dependencies(root, called, self, reporter)), arguments);
  }
  if (name_of(parent_of(self)) != "bin" || !contains(name_of(self), "pack")) {
    throw Error(called, "has no archive at its end, and is not in an extracted environment's bin/",
                kDamageHint);
  }
  const std::string tree(parent_of(parent_of(self)));
  const auto name = name_in_bin(called, self);
  const auto root =
      with_dependencies(tree, parent_of(parent_of(absolute_path(called))), tree, reporter);
  // In an application, the stub stands in for each program of the dependencies.
  if (root != tree && name != name_of(self)) become({join(root, "bin/" + name)}, arguments);
  if (name != name_of(layout::kRelocatingPython)) return unpack_command(root, arguments, reporter);
  try {
    relocate(root, reporter);
  } catch (const std::exception& failure) {
    say(as_error(failure).message() + "; starting Python anyway");
  }
  become({join(root, layout::kPython)}, arguments);
}

}  // namespace
}  // namespace envpack

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr fails
  try {
    return envpack::run({argv, argv + argc});
  } catch (const std::exception& failure) {
    const auto error = envpack::as_error(failure);
    envpack::say("error: " + error.message());
    if (!error.hint().empty()) envpack::say("hint: " + error.hint());
    return 1;
  }
}
