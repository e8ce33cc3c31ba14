#include <mutex>
#include <nlohmann/json.hpp>
#include "cleaning.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "secrets.hpp"

namespace envpack {
namespace {

bool is_conda_settings(std::string_view path) {
  return name_of(parent_of(path)) == "condarc.d" ||
         is_any_of(name_of(path), {".condarc", "condarc", ".mambarc", "mambarc"});
}

bool is_settings(std::string_view path) {
  return is_conda_settings(path) ||
         is_any_of(name_of(path), {"pip.conf", "pip.ini", "uv.toml", ".pydistutils.cfg"});
}

bool is_jupyter_settings(std::string_view path) {
  return name_of(path) == "kernel.json" || (below("etc/jupyter", path) && path.ends_with(".json"));
}

void remove_secret_keys(nlohmann::ordered_json& node) {
  for (auto item = node.begin(); node.is_structured() && item != node.end();) {
    remove_secret_keys(*item);
    const bool goes =
        node.is_object() && item->is_string() && is_secret(item.key(), item->get<std::string>());
    item = goes ? node.erase(item) : std::next(item);
  }
}

std::string cleaned_text(const std::string& path, const std::string& old) {
  if (is_settings(path)) return without_setting_credentials(old, is_conda_settings(path));
  // After its fields, metadata holds the package's description, which is published text.
  const auto fields =
      is_any_of(name_of(path), {"METADATA", "PKG-INFO"}) ? before(old, "\n\n") : old;
  auto text =
      without_url_credentials(fields, parent_of(path) == "conda-meta") + old.substr(fields.size());
  // The history repeats command lines, such as "conda env config vars set TOKEN=...".
  for (const auto line :
       path == "conda-meta/history" ? split(old, "\n") : std::vector<std::string_view>()) {
    for (const auto& secret : contains(line, " vars ") ? assigned_secrets(line) : Strings())
      text = replace_all(text, secret, "");
  }
  if (!is_jupyter_settings(path)) return text;
  const auto given = nlohmann::ordered_json::parse(text, nullptr, false);
  auto root = given;
  remove_secret_keys(root);
  return given.is_discarded() || root == given ? text : root.dump(1) + '\n';
}

// A package that was built from a folder or a URL repeats the URLs of its requirements.
bool may_record_urls(const Tree& tree, std::string_view path) {
  const auto folder = parent_of(path);
  const auto name = name_of(path);
  return (folder == "conda-meta" && name != "state") || name == "direct_url.json" ||
         (name == "METADATA" && tree.has(join(folder, "direct_url.json"))) ||
         (folder.ends_with(".egg-info") &&
          is_any_of(name, {"requires.txt", "PKG-INFO", "dependency_links.txt"}));
}

// Finds the strings by their keys, since parsing every record would take a tenth of a pack's time.
Splices blank_cache_paths(std::string_view record) {
  std::map<std::uint64_t, std::uint64_t> ranges;
  for (const std::string_view key :
       {R"("extracted_package_dir")", R"("package_tarball_full_path")", R"("source")"}) {
    for (auto at = record.find(key.substr(1)); at != std::string_view::npos;
         at = record.find(key.substr(1), at + 1)) {
      const auto start = record.find_first_not_of(": \t\r\n", at + key.size() - 1);
      if (at == 0 || record[at - 1] != '"' || start == std::string_view::npos ||
          record.substr(start, 2) != "\"/")
        continue;
      auto end = start + 1;
      while (end < record.size() && record[end] != '"') end += record[end] == '\\' ? 2 : 1;
      if (end < record.size()) ranges[start + 1] = end - start - 1;
    }
  }
  Splices splices;
  for (const auto& [offset, length] : ranges) splices.push_back({offset, length, ""});
  return splices;
}

}  // namespace

void clean_settings(Survey& survey, Cleaned& cleaned) {
  auto files = survey.tree.select([&](const Tree::Item& item) {
    const auto& [path, entry] = item;
    return entry.is_file() &&
           (is_settings(path) || is_jupyter_settings(path) || may_record_urls(survey.tree, path)) &&
           !survey.filter.puts_back(path, name_of(path), true);
  });
  std::mutex mutex;
  parallel_each(files, survey.threads, [&](Tree::Item* item) {
    auto& [path, entry] = *item;
    const bool is_record = parent_of(path) == "conda-meta";
    const auto old = read_all(entry.content);
    const auto text = cleaned_text(path, old);
    if (text != old) entry.content.apply({{0, old.size(), text}});
    const auto blanks = is_record ? blank_cache_paths(text) : Splices();
    entry.content.apply(blanks);
    const std::lock_guard lock(mutex);
    if (text != old) cleaned.with_credentials.insert(path);
    cleaned.had_cache_paths = cleaned.had_cache_paths || !blanks.empty();
  });
}

}  // namespace envpack
