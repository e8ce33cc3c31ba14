#include "git_ignores.hpp"

#include <fnmatch.h>

#include <span>

#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"

namespace envpack {
namespace {

// "**" stands for any number of folders, and at a pattern's end for at least one name.
bool parts_match(std::span<const std::string> pattern, std::span<const std::string> path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] != "**") {
    return fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0 &&
           parts_match(pattern.subspan(1), path.subspan(1));
  }
  return pattern.size() == 1 || parts_match(pattern.subspan(1), path) ||
         parts_match(pattern, path.subspan(1));
}

// The top of the work tree that holds a folder, or "".
std::string work_tree_of(std::string_view folder) {
  for (; folder.size() > 1; folder = parent_of(folder)) {
    if (exists(join(folder, ".git"))) return std::string(folder);
  }
  return {};
}

// The files that git tracks or would add. Nothing if there is no git, or it cannot say.
std::optional<std::string> ask_git(const std::string& folder) {
  const auto git = find_program("git", variable("PATH"));
  if (!git) return std::nullopt;
  // CI often checks out as another user. The monitor is the one program that a repository's
  // settings could make this command run.
  Command command{.arguments = {*git, "-c", "safe.directory=*", "-c", "core.fsmonitor=", "ls-files",
                                "-z", "--cached", "--others", "--exclude-standard"},
                  .forbid_writes = true,
                  .folder = folder};
  command.variables = inherited({"PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"});
  const auto outcome = Process(command).wait();
  return outcome.status == 0 ? std::optional(outcome.output.read_all()) : std::nullopt;
}

}  // namespace

const std::vector<IgnoreFiles::Rule>& IgnoreFiles::rules_in(std::string_view folder) {
  const auto [found, is_new] = rules_.try_emplace(std::string(folder));
  if (!is_new) return found->second;
  std::string text;
  for (const auto* name : {".git/info/exclude", ".gitignore"}) {
    const auto path = join(join(top_, folder), name);
    if (is_file(path)) text.append(without_bom(read_file(path))) += '\n';
  }
  for (auto line : split(text, "\r\n")) {
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
    if (line.empty() || line.starts_with('#')) continue;
    Rule rule{{}, line.starts_with('!'), line.ends_with('/')};
    if (rule.keeps) line.remove_prefix(1);
    if (rule.only_folders) line.remove_suffix(1);
    if (!contains(line, "/")) rule.parts.emplace_back("**");
    for (const auto part : split(line, "/")) rule.parts.emplace_back(part);
    if (!line.empty()) found->second.push_back(std::move(rule));
  }
  return found->second;
}

// The last rule that matches decides, and nothing comes back from within an ignored folder.
bool IgnoreFiles::ignores(std::string_view path) {
  const auto views = split(path, "/");
  const Strings parts(views.begin(), views.end());
  for (std::size_t end = 1; end <= parts.size(); ++end) {
    bool is_ignored = false;
    std::string folder;
    for (std::size_t start = 0; start < end; folder = join(folder, parts[start++])) {
      for (const auto& rule : rules_in(folder)) {
        if ((!rule.only_folders || end < parts.size()) &&
            parts_match(rule.parts, std::span(parts).subspan(start, end - start)))
          is_ignored = !rule.keeps;
      }
    }
    if (is_ignored) return true;
  }
  return false;
}

GitIgnores::GitIgnores(std::string folder) : folder_(std::move(folder)) {
  const auto work_tree = work_tree_of(folder_);
  const auto listed = work_tree.empty() ? "" : ask_git(folder_);
  const auto names = listed.value_or("");
  for (const auto name : split(names, std::string_view("\0", 1))) kept_.insert(normalize(name));
  if (!listed && !IgnoreFiles(work_tree).ignores(join(*below(work_tree, folder_), "__init__.py")))
    rules_top_ = work_tree;
  if (kept_.empty()) rules_ = std::make_unique<IgnoreFiles>(rules_top_);
}

bool GitIgnores::ignores(const std::string& path) {
  if (rules_) return rules_->ignores(*below(rules_top_, path));
  const auto inner = *below(folder_, path);
  if (kept_.contains(std::string(inner))) return false;
  // git lists a repository within its own as one name.
  for (auto folder = parent_of(inner); !folder.empty(); folder = parent_of(folder)) {
    if (!kept_.contains(std::string(folder))) continue;
    auto& submodule = submodules_[std::string(folder)];
    if (!submodule) submodule = std::make_unique<GitIgnores>(join(folder_, folder));
    return submodule->ignores(path);
  }
  return true;
}

}  // namespace envpack
