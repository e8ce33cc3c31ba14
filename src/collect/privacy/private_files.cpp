#include <algorithm>

#include <unistd.h>
#include "envpack/acquire/acquire.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "git_ignores.hpp"
#include "privacy/privacy.hpp"
#include "secrets.hpp"

namespace envpack {
namespace {

// Keys are a few kilobytes, and a bundle of certificates before one is far less than this.
constexpr std::uint64_t kSearchedBytes = 1 << 20;

using Project = std::pair<const std::string, bool>;

struct Suspect {
  const Tree::Item* item = nullptr;
  const Project* project = nullptr;  // the one whose ignore rules count for it
  std::string_view reason{};
  std::string name{};  // the part of its path that makes it private

  const std::string& path() const { return item->first; }
  const std::string& source() const { return item->second.content.source(); }
};

bool is_native_code(std::string_view name) {
  return name.ends_with(".so") || contains(name, ".so.");
}

// A link may have given a file another name than it has on disk, or have led into a folder such as
// ~/.ssh. Folders that the environment or an editable project itself lies in do not count.
bool has_private_source(const Survey& survey, const Suspect& suspect) {
  if (is_private_name(name_of(suspect.source()))) return true;
  for (auto folder = parent_of(suspect.source());
       folder.size() > 1 && !below(folder, survey.environment.prefix); folder = parent_of(folder)) {
    if (suspect.project != nullptr && suspect.project->second && folder == suspect.project->first)
      break;
    if (is_private_folder_name(name_of(folder))) return true;
  }
  return false;
}

// Code may mention a key or hold a test's key, and nothing imports without it.
bool is_private_key(const Tree::Item& item, FileFacts& facts) {
  const auto name = name_of(item.first);
  const auto& content = item.second.content;
  if (!item.second.is_file() || content.size() < 30 || ends_with_any(name, {".py", ".pyc"}) ||
      is_native_code(name) || facts.recall(content, "holds no key") ||
      access(content.source().c_str(), R_OK) != 0)
    return false;
  const ContentReader reader(content);
  const auto start = reader.read(0, 8192);
  if (start.find('\0') == std::string::npos &&
      holds_private_key(start.size() == reader.size() ? start : reader.read(0, kSearchedBytes)))
    return true;
  facts.remember(content, "holds no key", {});
  return false;
}

void look_for_secret(const Survey& survey, Suspect& suspect) {
  const auto parts = split(suspect.path(), "/");
  const auto named = std::ranges::find_if(parts, [&](const auto& part) {
    return (part.starts_with('.') || &part == &parts.back()) && is_private_name(part);
  });
  if (named == parts.end() && !has_private_source(survey, suspect) &&
      !is_private_key(*suspect.item, survey.facts))
    return;
  suspect.reason = withheld::kSecret;
  suspect.name = named == parts.end() ? parts.back() : *named;
}

// What builds generate is ignored by git, and yet the package does not import without it.
bool is_needed_code(const Survey& survey, const std::string& path) {
  if (is_native_code(name_of(path)) || !source_of_bytecode(path).empty()) return true;
  if (!path.ends_with(".py") && !contains(path, ".egg-info/") && !contains(path, ".dist-info/"))
    return false;
  if (!path.ends_with(".py")) return true;
  // A module of local settings is ignored for the sake of its secrets.
  if (module_holds_secret(survey.tree.text_at(path))) return false;
  for (auto folder = parent_of(path); !folder.empty(); folder = parent_of(folder)) {
    if (survey.namespace_packages.contains(folder) || survey.tree.has(join(folder, "__init__.py")))
      return true;
  }
  return false;
}

void ask_what_git_ignores(const Survey& survey, const Project& project,
                          const std::vector<Suspect*>& suspects) {
  GitIgnores rules(project.first);
  std::vector<Suspect*> ignored;
  bool keeps_any = project.second;
  for (auto* suspect : suspects) {
    if (rules.ignores(suspect->source()) && !is_needed_code(survey, suspect->path())) {
      ignored.push_back(suspect);
    } else {
      keeps_any = keeps_any || !name_of(suspect->path()).starts_with('.');
    }
  }
  // Whoever links a folder of nothing but ignored files into an environment means it as data.
  if (!keeps_any) return;
  for (auto* suspect : ignored) {
    suspect->reason = withheld::kIgnored;
    suspect->name = name_of(suspect->path());
  }
}

// An environment may be made in a project's own folder, beside the project's files.
void mark_project_around_environment(Survey& survey) {
  if (!exists(join(survey.environment.prefix, ".git"))) return;
  survey.projects[survey.environment.prefix] = true;
  for (auto* top : survey.tree.children("")) {
    auto items = survey.tree.under(top->first);
    items.push_back(top);
    if (is_any_of(top->first,
                  {"bin", "lib", "lib64", "include", "share", "etc", "conda-meta", "pyvenv.cfg"}) ||
        std::ranges::any_of(items, [](const auto* item) {
          return item->second.is_listed || item->second.origin == Origin::base;
        }))
      continue;
    for (auto* item : items) item->second.origin = Origin::project;
  }
}

}  // namespace

Skip skip_private_folders(const Survey& survey, const std::string& source,
                          const std::string& place) {
  return [source, place, &survey](std::string_view path, bool is_folder) -> std::string {
    if (!is_folder) return "";
    if (is_environment(join(source, path))) return "an environment inside a project";
    const bool is_skipped = is_private_folder_name(name_of(path)) &&
                            !survey.filter.may_include_below(join(place, path));
    return std::string(is_skipped ? withheld::kSecret : "");
  };
}

void withhold_private_files(Survey& survey) {
  mark_project_around_environment(survey);
  std::vector<Suspect> suspects;
  for (const auto& item : survey.tree) {
    const auto& [path, entry] = item;
    if (entry.is_listed || entry.origin == Origin::base ||
        (entry.type == EntryType::folder && survey.tree.has_children(path)))
      continue;
    suspects.push_back({&item, entry.origin == Origin::project
                                   ? survey.project_of(entry.content.source())
                                   : nullptr});
  }
  parallel_each(suspects, survey.threads,
                [&](Suspect& suspect) { look_for_secret(survey, suspect); });

  std::map<const Project*, std::vector<Suspect*>> by_project;
  for (auto& suspect : suspects) {
    if (suspect.project != nullptr && suspect.reason.empty() && suspect.item->second.is_file())
      by_project[suspect.project].push_back(&suspect);
  }
  std::vector projects(std::make_move_iterator(by_project.begin()),
                       std::make_move_iterator(by_project.end()));
  parallel_each(projects, survey.threads,
                [&](auto& pair) { ask_what_git_ignores(survey, *pair.first, pair.second); });

  std::vector<LeftOut> unwanted;
  for (const auto& suspect : suspects) {
    const auto is_secret = suspect.reason == withheld::kSecret;
    // An ignored file may be asked for by its folder's name too.
    if (suspect.reason.empty() ||
        survey.filter.puts_back(suspect.path(), suspect.name, is_secret) ||
        (!is_secret &&
         survey.filter.puts_back(suspect.path(), name_of(parent_of(suspect.path())), false)))
      continue;
    unwanted.push_back({suspect.path(), std::string(suspect.reason)});
  }
  survey.leave_out_all(unwanted);
}

}  // namespace envpack
