#include "import_hooks.hpp"

#include <algorithm>

#include "envpack/base/path.hpp"
#include "envpack/syntax/python_text.hpp"
#include "privacy/privacy.hpp"
#include "resolve/resolve.hpp"

namespace envpack {
namespace {

constexpr auto kWayOut = "install it without -e, or leave it out with --ignore-editable-packages";
constexpr auto kHookReason = "an editable install's import hook";

class HookReplacer {
 public:
  HookReplacer(Survey& survey, const EditableInstall& editable, Project& project)
      : survey_(survey),
        editable_(editable),
        project_(project),
        name_(survey.package(editable.package).name),
        site_(parent_of(survey.package(editable.package).metadata)) {}

  std::set<std::string> run() {
    for (const auto& file : editable_.files) {
      if (parent_of(file) == site_ && ends_with_any(file, {".pth", ".start"}))
        remove_hooks_from(file);
    }
    for (const auto& file : editable_.files) {
      if (file.ends_with(".py") && below(site_, file)) remove_forwarding_module(file);
    }
    if (!unknown_hook_.empty() &&
        (is_plainly_hook_ || (!adds_folder_ && hook_.redirects.empty()))) {
      throw Error(join(survey_.environment.prefix, unknown_hook_),
                  "the editable package " + name_ +
                      " is imported through a hook that envpack cannot follow",
                  kWayOut);
    }
    if (!hook_.stale_file.empty()) {
      throw Error(hook_.stale_file, "is older than its sources in the editable package " + name_,
                  "import the package once, which rebuilds it, and pack again");
    }
    return place_modules();
  }

 private:
  void remove_module(const std::string& path) {
    const auto name =
        std::string(before(name_of(path), ".")) + '.' + survey_.environment.python->cache_tag;
    survey_.leave_out_all({{path, kHookReason},
                           {join(parent_of(path), "__pycache__/" + name + ".pyc"), kHookReason}});
  }

  void remove_hooks_from(const std::string& file) {
    const auto old = survey_.tree.text_at(file);
    std::string kept;
    bool had_hook = false;
    for (const auto line : split(without_bom(old), "\r\n")) {
      const bool is_import = is_import_line(line) || file.ends_with(".start");
      const auto words = split(line, " \t;:");
      const std::string module(
          is_import && !words.empty()
              ? words[std::min<std::size_t>(is_import_line(line) ? 1 : 0, words.size() - 1)]
              : "");
      const auto& hooks = survey_.environment.python->import_hooks;
      if (const auto found = hooks.find(module); found != hooks.end()) {
        std::ranges::copy(found->second.redirects, std::back_inserter(hook_.redirects));
        hook_.merges_folders = hook_.merges_folders || found->second.merges_folders;
        hook_.stale_file = std::max(hook_.stale_file, found->second.stale_file);
        remove_module(join(site_, module + ".py"));
        had_hook = true;
        continue;
      }
      kept.append(line) += '\n';
      if (!is_import) {
        adds_folder_ = adds_folder_ || !line.starts_with('#');
      } else if (!absolute_literals_in(line).empty()) {
        adds_folder_ = true;
      } else if (!is_plainly_hook_) {
        unknown_hook_ = file;  // or else the project's own start-up code
        is_plainly_hook_ = contains(line, "editable");
      }
    }
    if (had_hook && trim(kept).empty()) return survey_.leave_out(file, kHookReason);
    if (had_hook) survey_.tree.follow(file)->content.apply({{0, old.size(), kept}});
  }

  // Some backends install a small module that loads the real one from the project.
  void remove_forwarding_module(const std::string& file) {
    const auto text = survey_.tree.text_at(file);
    if (!contains(text, "__path__") && !contains(text, "spec_from_file_location")) return;
    for (const auto literal : absolute_literals_in(text)) {
      auto source = real_path(std::string(literal.substr(1, literal.size() - 2))).value_or("");
      if (source.empty() || !below(project_.root, source)) continue;
      if (name_of(source) == "__init__.py") source = std::string(parent_of(source));
      std::string path(*below(site_, file));
      if (is_folder(source))
        path = name_of(path) == "__init__.py" ? std::string(parent_of(path))
                                              : path.substr(0, path.size() - 3);
      hook_.redirects.push_back({path, source});
      remove_module(file);
      if (is_folder(source)) survey_.tree.erase(join(site_, path));
      return;
    }
  }

  // The folder of the project from which plain imports would find this, if there is one.
  std::optional<std::string> import_folder_of(const Redirect& redirect) const {
    const auto source = normalize(redirect.source);
    if (hook_.merges_folders || !source.ends_with('/' + redirect.path)) return std::nullopt;
    const auto folder = real_path(source.substr(0, source.size() - redirect.path.size()));
    const auto inner = folder ? below(project_.root, *folder) : std::nullopt;
    return inner ? std::optional(std::string(*inner)) : std::nullopt;
  }

  std::set<std::string> place_modules() {
    // All parts of a top-level package must end up in one folder.
    std::map<std::string_view, std::optional<std::string>> homes;
    for (const auto& redirect : hook_.redirects) {
      if (!exists(redirect.source)) throw editable_is_gone(survey_, editable_, redirect.source);
      const auto top = before(redirect.path, "/");
      auto folder = import_folder_of(redirect);
      if (top != redirect.path && survey_.tree.has(join(join(site_, top), "__init__.py")))
        folder.reset();
      if (homes.try_emplace(top, folder).first->second != folder) homes[top].reset();
    }
    std::set<std::string> folders;
    Strings copied;
    for (const auto& redirect : hook_.redirects) {
      if (const auto& home = homes[before(redirect.path, "/")]) {
        project_.mapped.insert(join(*home, redirect.path));
        folders.insert(*home);
      } else {
        copy_to_site(redirect);
      }
    }
    for (const auto& [top, home] : homes) {
      if (!home) copied.emplace_back(top);
    }
    if (!copied.empty()) report_copy(survey_, project_, copied);
    return folders;
  }

  void copy_to_site(const Redirect& redirect) {
    const auto source = *real_path(redirect.source);
    const auto path = join(site_, redirect.path);
    const bool is_package = is_folder(source);
    if (survey_.tree.has(path) && (!is_package || survey_.locate(source) == path)) return;
    if (const auto inner = below(project_.root, source)) {
      survey_.projects[project_.root] = true;
      if (!redirect.is_built) project_.packed_elsewhere.emplace(*inner);
    } else if (is_package) {
      survey_.projects[source] = true;
    }
    const bool is_named = redirect.is_built || source.ends_with(".py");
    add_copy(survey_, source, path, is_named ? Origin::environment : Origin::project,
             skip_private_folders(survey_, source, path));
    survey_.namespace_packages.insert(path);
    survey_.set_owner(path, editable_.package);
  }

  Survey& survey_;
  const EditableInstall& editable_;
  Project& project_;
  std::string name_;
  std::string site_;
  ImportHook hook_;  // all of them together
  std::string unknown_hook_;
  bool is_plainly_hook_ = false;
  bool adds_folder_ = false;
};

}  // namespace

Error editable_is_gone(const Survey& survey, const EditableInstall& editable,
                       const std::string& path) {
  return {
      path,
      "is gone, but the editable package " + survey.package(editable.package).name + " lives there",
      kWayOut};
}

std::set<std::string> replace_import_hooks(Survey& survey, const EditableInstall& editable,
                                           Project& project) {
  return HookReplacer(survey, editable, project).run();
}

}  // namespace envpack
