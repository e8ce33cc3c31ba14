// The locks of PyPI's packages. uv installs each into a venv that holds no trace of its own path.
#include <fmt/format.h>

#include <algorithm>

#include <set>
#include "envpack/base/bytes.hpp"
#include "envpack/base/path.hpp"
#include "tools.hpp"

namespace envpack {
namespace {

// With no target, wheels are those for this host, whose glibc the archive then carries.
Strings platform_options(const Job& job) {
  const auto& glibc = job.target.glibc;
  if (!job.is_foreign() && (glibc.empty() || glibc == Target::kNoGlibc)) return {};
  // uv knows 2.17, 2.28, and each release from 2.31 to 2.40.
  const auto minor =
      parse_number(before(after(glibc.empty() ? "2.28" : glibc, "."), ".")).value_or(0);
  return {fmt::format("--python-platform={}-manylinux_2_{}", job.target.machine,
                      minor < 28   ? 17
                      : minor < 31 ? 28
                                   : std::min<std::uint64_t>(minor, 40))};
}

// A package that the lock has Linux wheels of is native code. If none suits the target, uv would
// compile it for this host instead, which may take an hour and is not what was asked for.
Strings packages_needing_wheels(const Job& job) {
  if (platform_options(job).empty()) return {};
  const auto text = read_file(job.lock);
  std::set<std::string> names;
  for (const auto word : split(text, "\"' /\n")) {
    if (word.ends_with(".whl") && contains(word, "-manylinux")) names.emplace(before(word, "-"));
  }
  return {names.begin(), names.end()};
}

std::string prepare(Job& job) {
  find_host_python(job, job.spec.python.empty() ? job.target.python : job.spec.python);
  if (job.is_foreign()) find_foreign_python(job);
  return job.result.host_python + bytes_of(Content::of_file(job.result.host_python).source_mtime());
}

void create(Job& job) {
  run_tool(job, uv_command(),
           {"venv", "--no-project", "--relocatable", "--prompt=environment", "--python",
            job.result.host_python, job.folder});
}

Strings choices(const Job& job) {
  auto words = repeated("--group", job.spec.groups);
  append(words, repeated("--extra", job.spec.extras));
  return words;
}

void sync_project(Job& job) {
  Strings arguments{"sync",          "--locked", "--no-default-groups",
                    "--no-editable", "--python", job.result.host_python};
  append(arguments, choices(job));
  append(arguments, platform_options(job));
  append(arguments, repeated("--no-build-package", packages_needing_wheels(job)));
  if (!job.spec.needs_pyspark) arguments.emplace_back("--no-install-package=pyspark");
  install_with_uv(job, arguments);
}

void install_pylock(Job& job) {
  auto arguments = choices(job);
  append(arguments, {"--exact", "-r", job.lock});
  pip_install(job, arguments);
}

// What is not pinned must be resolved again, or the cache would hold it back.
void install_requirements(Job& job) {
  const auto text = read_file(job.lock);
  const auto lines = split(text, "\n");
  const bool is_loose = std::ranges::any_of(lines, [](auto line) {
    line = trim(before(line, ";"));
    return !line.empty() && std::isalnum(static_cast<unsigned char>(line[0])) != 0 &&
           (!contains(line, "==") || contains(line, "*"));
  });
  pip_install(job, {"--exact", is_loose ? "--upgrade" : "--no-upgrade", "-r", job.lock});
}

// Only Poetry knows whether its lock is stale. Its answer is kept, as it takes seconds to start.
std::string prepare_poetry(Job& job) {
  const auto settings = join(job.project, "pyproject.toml");
  // Its answer names other local projects by their whole paths.
  const bool names_paths = contains(read_file(job.lock), "type = \"directory\"") ||
                           contains(read_file(job.lock), "type = \"file\"");
  return prepare(job) + (is_file(settings) ? read_file(settings) : "") +
         (names_paths ? job.result.lock_file : "");
}

std::string exported_file(const Job& job) {
  return join(parent_of(job.folder), "requirements.txt");
}

constexpr std::string_view kProjectMark = "@PROJECT@";

void create_for_poetry(Job& job) {
  Strings arguments{"tool",   "run",   "--from=poetry", "--with=poetry-plugin-export",
                    "poetry", "export"};
  append(arguments, repeated("--with", job.spec.groups));
  append(arguments, repeated("--extras", job.spec.extras));
  // The next run has its copy of the project elsewhere.
  write_file(exported_file(job),
             replace_all(run_tool(job, uv_command(), arguments), job.scratch, kProjectMark));
  create(job);
}

void install_for_poetry(Job& job) {
  const auto text = replace_all(read_file(exported_file(job)), kProjectMark, job.scratch);
  const auto file = join(job.scratch, "requirements.txt");
  write_file(file, text);
  pip_install(job, {"--exact", "--no-deps", "-r", file});
}

}  // namespace

void pip_install(Job& job, const Strings& arguments) {
  Strings words{"pip", "install", "--no-editable", "--python", join(job.folder, layout::kPython)};
  if (job.is_foreign() && job.result.foreign_python.empty()) {
    words.back() = job.result.host_python;  // a conda environment's own cannot run here
    words.push_back("--prefix=" + job.folder);
  }
  append(words, platform_options(job));
  append(words, repeated("--only-binary", packages_needing_wheels(job)));
  append(words, arguments);
  install_with_uv(job, words);
}

const LockKind kUvLock{prepare, create, sync_project, true, true};
const LockKind kPylock{prepare, create, install_pylock, true, true};
const LockKind kRequirements{prepare, create, install_requirements};
const LockKind kPoetryLock{prepare_poetry, create_for_poetry, install_for_poetry, true, true};

}  // namespace envpack
