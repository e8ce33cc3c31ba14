// Scripts cannot run each time that Python starts on an executor, so they run now, and what they
// set is recorded. A variable that differs between machines is given a mark as its value. Where the
// mark turns up in a result, the executor's own value goes.

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "envpack/acquire/acquire.hpp"
#include "envpack/base/assets.hpp"
#include "envpack/base/error.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/base/process.hpp"
#include "envpack/elf/elf_file.hpp"
#include "envpack/syntax/value_template.hpp"

namespace envpack {
namespace {

using Values = std::map<std::string, std::string>;

constexpr std::string_view kSystemPath = "/usr/bin:/bin";
// The mark for the current folder must exist, and no script has a reason to name this one.
constexpr auto kMarkedFolder = "/proc/sys/kernel/random";

// The shell's and the activation tools' own, which say nothing about the environment.
bool is_bookkeeping(std::string_view name) {
  return !is_identifier(name) ||
         starts_with_any(name, {"_OLD_VIRTUAL_", "ENVPACK_NO_VIEW", "_ENVPACK"}) ||
         is_any_of(name, {"CONDA_PREFIX", "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "PS1", "PWD",
                          "OLDPWD", "SHLVL", "_"});
}

// A folder's mark has a parent, so that a value made from only a part of it is not taken for text.
void mark(Values& marks, const std::string& name) {
  const bool is_word = is_any_of(name, {"USER", "LOGNAME", "HOSTNAME", "UID"});
  marks.emplace(name, (is_word ? "envpackX" : "/envpackXparent/envpackX") + name + "Xmark");
}

ValueTemplate template_of(std::string value, const Values& marks) {
  for (const auto& [name, text] : marks) value = replace_all(value, text, reference_to(name));
  return value;
}

// The variables that a script sets or reads and that a job may have set beforehand.
void mark_variables_of(std::string_view script, Values& marks) {
  for (auto rest = after(script, "$"); !rest.empty(); rest = after(rest, "$")) {
    const auto start = rest.substr(rest.starts_with('{') ? 1 : 0);
    const std::string name(
        start.substr(0, start.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")));
    const bool steers_shell = starts_with_any(name, {"_", "BASH", "ZSH", "KSH", "CONDA_", "LC_"}) ||
                              is_any_of(name, {"PATH", "IFS", "OSTYPE", "RANDOM", "LD_PRELOAD"});
    if (!is_bookkeeping(name) && !steers_shell) mark(marks, name);
  }
}

ActivationStep read_declared(const std::string& prefix, const std::string& file) {
  ActivationStep step{file};
  const auto path = join(prefix, file);
  const auto text = read_file(path);
  if (trim(without_bom(text)).empty()) return step;
  try {
    const auto root = nlohmann::json::parse(text);
    const auto table =
        file == kCondaState ? root.value("env_vars", nlohmann::json::object()) : root;
    for (const auto& [name, value] : table.items()) {
      if (value == "***unset***") {  // conda's mark for a removed variable
        step.removals.push_back(name);
      } else if (is_identifier(name)) {
        step.changes[name].value =
            replace_all(value.is_string() ? value.get<std::string>() : value.dump(), {"\0", 1}, "");
      }
    }
  } catch (const nlohmann::json::exception& failure) {
    throw Error(path, std::string("is not valid JSON: ") + failure.what(), "repair or remove it");
  }
  return step;
}

// Scripts do write: libarrow's makes a link. Where the kernel cannot forbid that, they run on
// a tree of links to the environment's files, and what they create lands there.
std::unique_ptr<PendingFolder> make_shadow_of(const std::string& prefix) {
  namespace fs = std::filesystem;
  auto shadow = make_scratch_folder();
  for (const auto& item :
       fs::recursive_directory_iterator(prefix, fs::directory_options::skip_permission_denied)) {
    const auto copy = join(shadow->temporary_path(), *below(prefix, item.path().native()));
    if (item.is_symlink()) {
      fs::copy_symlink(item, copy);
    } else if (item.is_directory()) {
      fs::create_directory(copy);
    } else {
      fs::create_symlink(item, copy);
    }
  }
  return shadow;
}

struct Snapshot {
  Values values;
  std::string trace;
};

class ScriptRunner {
 public:
  ScriptRunner(const Environment& environment, Strings scripts)
      : prefix_(environment.prefix),
        scripts_(std::move(scripts)),
        project_script_(environment.project_activation.script),
        is_foreign_(environment.machine != host_machine()) {
    // A venv's script names its folder outright, so a shadow would not redirect its writes.
    if (environment.prefix_variable == "CONDA_PREFIX" && !can_forbid_writes())
      shadow_ = make_shadow_of(prefix_);
  }

  // The variables after each script. There are fewer snapshots if a script ends the shell.
  std::vector<Snapshot> run(Values given, const Values& marks) const {
    const auto& root = shadow_ ? shadow_->temporary_path() : prefix_;
    const auto shell = find_program("bash", kSystemPath).value_or("/bin/sh");
    Command command{.arguments = {shell, "-c", std::string(asset("record_activation.sh")), shell},
                    .input = project_script_,
                    .forbid_writes = true,
                    .folder = is_folder(kMarkedFolder) ? kMarkedFolder : "/"};
    for (const auto& script : scripts_)
      command.arguments.push_back(script.empty() ? "/dev/stdin" : join(root, script));
    given.insert(marks.begin(), marks.end());
    given["CONDA_PREFIX"] = root;
    given["ENVPACK_NO_VIEW"] = "1";
    given["PATH"] =
        is_foreign_ ? std::string(kSystemPath) : join(root, "bin:") + std::string(kSystemPath);
    for (const auto& [name, value] : given) command.variables.push_back(name + ("=" + value));

    const auto outcome = Process(command).wait();
    const auto output = replace_all(outcome.output.read_all(), root, prefix_);
    const auto errors = replace_all(outcome.errors, root, prefix_);
    constexpr std::string_view kEnd("\0\0", 2);
    std::vector<Snapshot> snapshots;
    for (std::string_view rest = output, traces = errors; contains(rest, kEnd);
         rest = after(rest, kEnd)) {
      auto& snapshot =
          snapshots.emplace_back(Snapshot{{}, std::string(before(traces, kEnd.substr(1)))});
      traces = after(traces, kEnd.substr(1));
      for (const auto pair : split(before(rest, kEnd), kEnd.substr(1))) {
        if (!is_bookkeeping(before(pair, "=")))
          snapshot.values.emplace(before(pair, "="), after(pair, "="));
      }
    }
    return snapshots;
  }

 private:
  std::string prefix_;
  Strings scripts_;
  std::string project_script_;
  bool is_foreign_;  // its programs are for another CPU
  std::unique_ptr<PendingFolder> shadow_;
};

// `if_set` comes from a run in which every variable that the scripts read was set. It counts only
// if it is the same value built around those variables, and not the result of another branch.
Variable combine(ValueTemplate value, ValueTemplate if_set, const Values& always_set) {
  const auto known = words_in(texts_of(value, " "));
  const auto is_known = [&](const auto& word) { return std::ranges::count(known, word) > 0; };
  if (references_in(if_set) == references_in(value) || references_in(if_set).empty() ||
      !std::ranges::all_of(words_in(texts_of(if_set, " ")), is_known))
    return {std::move(value)};
  const auto if_empty = render(
      if_set, [](auto text) { return std::string(text); },
      [&](auto name) { return always_set.contains(std::string(name)) ? reference_to(name) : ""; });
  return if_empty == value ? Variable{std::move(if_set)}
                           : Variable{std::move(value), std::move(if_set)};
}

void run_scripts(const Environment& environment, const Strings& scripts,
                 std::vector<ActivationStep>& steps, Reporter& reporter) {
  Values declared;
  for (const auto& step : steps) {
    for (const auto& [name, variable] : step.changes) declared[name] = variable.value;
    for (const auto& name : step.removals) declared.erase(name);
  }
  Values account{{"PWD", kMarkedFolder}};
  for (const auto* name : {"HOME", "USER", "LOGNAME", "HOSTNAME", "UID"}) mark(account, name);
  const ScriptRunner runner(environment, scripts);
  const auto plain = runner.run(declared, account);
  if (plain.size() < scripts.size()) {
    const auto& last = scripts[plain.size()];
    reporter.warn((last.empty() ? "a script of the project" : join(environment.prefix, last)) +
                  " ended the shell, so its variables and those of later scripts are not recorded");
  }

  auto previous = declared;
  previous.insert(account.begin(), account.end());
  auto marks = account;
  const auto first = steps.size();
  bool sets_any = false;
  for (std::size_t i = 0; i < plain.size(); previous = plain[i++].values) {
    auto& step = steps.emplace_back(ActivationStep{.file = scripts[i], .trace = plain[i].trace});
    for (const auto& [name, value] : plain[i].values) {
      if (previous.contains(name) && previous[name] == value) continue;
      step.changes[name].value = template_of(value, account);
      sets_any = sets_any || name != "PATH";
      mark_variables_of('$' + name, marks);
    }
    for (const auto& [name, value] : previous) {
      if (!plain[i].values.contains(name)) step.removals.push_back(name);
    }
    mark_variables_of(scripts[i].empty() ? environment.project_activation.script
                                         : read_file(join(environment.prefix, scripts[i])),
                      marks);
  }
  auto marked = sets_any ? runner.run(declared, marks) : std::vector<Snapshot>();
  for (std::size_t i = 0; i < std::min(plain.size(), marked.size()); ++i) {
    for (auto& [name, variable] : steps[first + i].changes)
      variable = combine(variable.value, template_of(marked[i].values[name], marks), account);
  }
}

}  // namespace

std::vector<ActivationStep> record_activation(const Environment& environment, const Strings& files,
                                              Reporter& reporter) {
  std::vector<ActivationStep> steps;
  Strings scripts;
  for (const auto& file : files) {
    if (declares_variables(file)) {
      steps.push_back(read_declared(environment.prefix, file));
    } else {
      scripts.push_back(file);
    }
  }
  if (!environment.project_activation.script.empty()) scripts.emplace_back();
  if (!scripts.empty()) run_scripts(environment, scripts, steps, reporter);
  return steps;
}

bool declares_variables(std::string_view file) {
  return file == kCondaState || parent_of(file) == kCondaVariables;
}

Strings activated_folders(const Environment& environment, const std::string& name) {
  std::string value;
  for (const auto& step : environment.activation) {
    if (step.changes.contains(name)) value = texts_of(step.changes.at(name).value, "\n");
  }
  Strings folders;
  for (const auto folder : split(value, ":")) {
    if (folder.starts_with('/') && is_folder(std::string(folder)))
      folders.push_back(normalize(folder));
  }
  return folders;
}

}  // namespace envpack
