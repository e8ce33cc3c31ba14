// The static program in every archive. Its name, or an archive at its end, says what it does.

#include <fmt/format.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cache.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"
#include "envpack/manifest/codec.hpp"
#include "envpack/unpack/relocate_tree.hpp"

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

bool is_called_as_launcher(const std::string& path) {
  return std::ranges::any_of(link_chain(path), [](const auto& step) {
    return name_of(step) == name_of(layout::kLauncher);
  });
}

void relocate(const std::string& root, Reporter& reporter) {
  if (!is_relocated(root, root))
    relocate_tree(root, read_manifest(root), root, usable_cores(), reporter);
}

[[noreturn]] void become(Strings command, const Strings& arguments) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  execv(command[0].c_str(), c_array(command).data());
  throw system_error(command[0], "run");
}

int unpack_command(const std::string& root, const Strings& arguments, Reporter& reporter) {
  bool verbose = false;
  for (const auto& argument : arguments) {
    if (argument == "--version") {
      fmt::print("envpack-unpack {}\n", ENVPACK_VERSION);
      return 0;
    }
    verbose = argument == "-v" || argument == "--verbose";
    if (verbose) continue;
    const bool wants_help = argument == "-h" || argument == "--help";
    fmt::print(wants_help ? stdout : stderr,
               "usage: envpack-unpack [--verbose] [--version]\n"
               "Rewrites the paths compiled into this environment to where it now lies.\n");
    return wants_help ? 0 : 2;
  }
  relocate(root, reporter);
  if (verbose) say("relocated to " + root);
  return 0;
}

int run(const Strings& arguments) {
  PlainReporter reporter;
  // Unlike argv[0] this is always a path, and unlike /proc/self/exe it needs no /proc.
  const std::string called =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  const auto self = real_path(called).value_or(called);
  File file(self);
  if (const auto locator = ChunkedGzip::find_locator(file)) {
    become(read_entry_point(cached_environment(std::move(file), *locator, reporter)), arguments);
  }
  if (name_of(parent_of(self)) != "bin" || !contains(name_of(self), "pack")) {
    throw Error(called, "has no archive at its end, and is not in an extracted environment's bin/",
                kDamageHint);
  }
  const std::string root(parent_of(parent_of(self)));
  if (!is_called_as_launcher(called)) return unpack_command(root, arguments, reporter);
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
    return envpack::run({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& failure) {
    const auto error = envpack::as_error(failure);
    envpack::say("error: " + error.message());
    if (!error.hint().empty()) envpack::say("hint: " + error.hint());
    return 1;
  }
}
