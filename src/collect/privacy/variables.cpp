// A script can fetch a value from anywhere, and no sandbox that says where from works on every
// kernel. So a value travels only if the archive's own files account for each word of it.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "cleaning.hpp"
#include "envpack/acquire/acquire.hpp"
#include "envpack/base/path.hpp"
#include "envpack/syntax/shebang.hpp"
#include "envpack/syntax/value_template.hpp"
#include "git_ignores.hpp"
#include "secrets.hpp"

namespace envpack {
namespace {

constexpr std::uint64_t kLargestText = 1 << 20;
constexpr std::string_view kPathEnds = " \t\n'\"`:;,()";

// Whether a value that looks harmless was in fact meant to come from the machine: the commands that
// gave it failed, as "cat ~/.token" does here, or a program such as nproc printed a number.
bool asks_the_machine(std::string_view trace, const std::string& name, const std::string& value) {
  const auto lines = split(trace, "\n");
  const auto depth = [](std::string_view line) { return line.find_first_not_of('+'); };
  const bool has_number = std::ranges::any_of(
      words_in(value), [](auto& word) { return parse_number(word).has_value(); });
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const auto words = split(lines[i], "+ '");
    if (words.empty() ||
        !words[words[0] == "export" && words.size() > 1 ? 1 : 0].starts_with(name + '='))
      continue;
    // The trace shows the commands of a substitution just before its use, with more plus signs.
    for (auto j = i; j-- > 0 && (depth(lines[j]) == 0 || depth(lines[j]) > depth(lines[i]));) {
      const bool failed =
          j > 0 && depth(lines[j - 1]) > depth(lines[i]) &&
          ends_with_any(lines[j], {"No such file or directory", "not found", "denied"});
      const bool only_passes_text_on = is_any_of(
          before(after(lines[j], " "), " "), {"cat", "echo", "printf", "sed", "tr", "cut", "head",
                                              "grep", "cd", "pwd", "dirname", "basename"});
      if (depth(lines[j]) == 0
              ? failed
              : (value.empty() && contains(lines[j], "/")) || (has_number && !only_passes_text_on))
        return true;
    }
  }
  return false;
}

class VariableJudge {
 public:
  VariableJudge(Survey& survey, const Strings& included, Cleaned& cleaned)
      : survey_(survey), included_(included), cleaned_(cleaned) {}

  void run() {
    auto& environment = survey_.environment;
    for (const auto& spelling : environment.spellings) learn_words(spelling);
    if (environment.python) learn_words(environment.python->version);
    for (const auto& step : environment.activation) learn_from(step);
    std::set<std::string> seen;
    for (const auto& step : environment.activation) {
      for (const auto& name : step.removals) environment.variables.erase(name);
      for (const auto& [name, variable] : step.changes) {
        seen.insert(name);
        judge(step, name, variable);
      }
    }
    for (const auto& name : included_) {
      if (!seen.contains(name))
        survey_.reporter.warn("--include-variable " + name +
                              " names no variable that activation sets");
    }
    clean_files();
  }

 private:
  bool is_included(const std::string& name) const {
    return std::ranges::count(included_, name) > 0;
  }

  void learn_words(std::string_view text) {
    for (auto& word : words_in(text)) words_.insert(std::move(word));
  }

  // A script, and the files of the archive that it or its commands name.
  void learn_from(const ActivationStep& step) {
    if (step.file.empty()) learn_from_project(step);
    learn_file(step.file);
    const auto learn_after = [&](std::string_view text, std::string_view start) {
      for (auto rest = after(text, start); !rest.empty(); rest = after(rest, start)) {
        const auto path = rest.substr(std::min(rest.find_first_not_of("}\"/"), rest.size()));
        learn_file(normalize(path.substr(0, path.find_first_of(kPathEnds))));
      }
    };
    for (const auto& spelling : survey_.environment.spellings) learn_after(step.trace, spelling);
    learn_after(survey_.tree.text_at(step.file), survey_.environment.prefix_variable);
    for (const auto& [name, variable] : step.changes) {
      const auto value = texts_of(variable.value, "");
      if (declares_variables(step.file)) learn_words(name + ' ' + value);
      if (is_secret(name, value)) (is_included(name) ? allowed_ : secrets_).insert(value);
    }
  }

  // A project's activation is not packed, so the files of it that are not private count instead.
  void learn_from_project(const ActivationStep& step) {
    const auto& [folder, script] = survey_.environment.project_activation;
    for (const auto line : split(script, "\n"))
      learn_words(line.starts_with("PIXI_") && contains(line, "/") ? ""
                                                                   : replace_all(line, folder, ""));
    GitIgnores rules(folder);
    for (const auto line : split(step.trace, "\n")) {
      const auto words = shell_words(line);
      if (words.size() < 3 || !is_any_of(words[1], {".", "source"})) continue;
      const auto path =
          real_path(words[2].starts_with('/') ? words[2] : join(folder, words[2])).value_or("");
      if (!is_file(path) || !below(folder, path) || is_private_name(name_of(path)) ||
          rules.ignores(path))
        continue;
      const auto text = File(path).read_at(0, kLargestText);
      learn_words(text);
      for (auto& value : assigned_secrets(text)) secrets_.insert(std::move(value));
    }
  }

  void learn_file(const std::string& given) {
    const auto path = survey_.tree.resolve(given).value_or("");
    const auto* entry = survey_.tree.find(path);
    if (entry == nullptr || !entry->is_file() || entry->size() > kLargestText ||
        texts_.contains(path))
      return;
    const auto text = read_all(entry->content);
    if (text.find('\0') != std::string::npos) return;
    learn_words(texts_[path] = text);
    if (entry->is_listed || declares_variables(path)) return;
    for (auto& value : assigned_secrets(text)) secrets_.insert(std::move(value));
  }

  // A script may join a few words, as in "v$NUMBER" or "${SYSTEM}-gcc".
  bool is_known_word(const std::string& word, int joins = 2) const {
    if (words_.contains(word)) return true;
    for (std::size_t length = 1; joins > 0 && length < std::min<std::size_t>(word.size(), 64);
         ++length) {
      const bool splits_number = parse_number(word.substr(length - 1, 2)).has_value();
      if (!splits_number && words_.contains(word.substr(0, length)) &&
          is_known_word(word.substr(word.find_first_not_of("-_", length)), joins - 1))
        return true;
    }
    return false;
  }

  // A path of the archive accounts for its own words. A slash stays in its place.
  std::string without_own_paths(std::string_view text) const {
    std::string rest;
    for (const auto piece : split(text, kPathEnds)) {
      const auto path =
          survey_.locate(normalize(piece.substr(std::min(piece.find('/'), piece.size()))));
      const bool is_own = path && survey_.tree.follow(*path) != nullptr;
      rest.append(is_own ? before(piece, "/") : piece) += is_own ? "/ " : " ";
    }
    return rest;
  }

  bool is_accounted_for(std::string_view text) const {
    const auto rest = without_own_paths(text);
    const auto& project = survey_.environment.project_activation.folder;
    if (!project.empty() && contains(rest, project)) return false;
    return std::ranges::all_of(words_in(rest),
                               [&](const auto& word) { return is_known_word(word); });
  }

  // A very short secret would be found in any text by chance.
  bool repeats_secret(std::string_view text) const {
    return std::ranges::any_of(secrets_, [&](const std::string& secret) {
      return secret.size() >= 4 && !allowed_.contains(secret) && contains(text, secret);
    });
  }

  // The variable without any credentials in its URLs; nothing if it is a secret or holds one.
  std::optional<Variable> without_secrets(const std::string& name, const Variable& variable) const {
    if (is_included(name)) return variable;
    const auto clean = [&](const ValueTemplate& value) {
      return render(
          value,
          [&](auto text) {
            return lowercase(name).ends_with("proxy") ? without_proxy_login(text)
                                                      : without_url_credentials(text);
          },
          reference_to);
    };
    Variable cleaned{clean(variable.value), clean(variable.value_if_set)};
    const auto text = texts_of(cleaned.value, "");
    if (is_secret(name, text) || repeats_secret(text) || holds_private_key(text) ||
        !assigned_secrets(text).empty())
      return std::nullopt;
    return cleaned;
  }

  void judge(const ActivationStep& step, const std::string& name, const Variable& variable) {
    auto& variables = survey_.environment.variables;
    // Of PATH only the archive's own folders are used.
    const auto kept = name == "PATH" ? variable : without_secrets(name, variable);
    const auto text = kept ? texts_of(kept->value, " ") : "";
    const bool is_inside = name == "PATH" || is_included(name) ||
                           (is_accounted_for(name + ' ' + text) &&
                            !asks_the_machine(step.trace, name, without_own_paths(text)));
    if (!kept || !is_inside) {
      variables.erase(name);
      cleaned_.variables.insert(name);
      return;
    }
    if (kept != variable) cleaned_.with_credentials.insert("the variable " + name);
    variables[name] = *kept;
  }

  void clean_table(const ActivationStep& step) {
    auto* entry = survey_.tree.follow(step.file);
    if (step.changes.empty()) return;
    const auto old = nlohmann::ordered_json::parse(read_all(entry->content));
    auto root = old;
    auto& table = step.file == kCondaState ? root["env_vars"] : root;
    for (const auto& [name, variable] : step.changes) {
      const auto kept = without_secrets(name, variable);
      if (!kept) table.erase(name);
      if (kept && kept != variable) table[name] = kept->value;
    }
    if (root != old) entry->content.apply({{0, entry->content.size(), root.dump()}});
  }

  // Nothing runs these scripts on an executor, and a secret cannot be cut out of shell code safely,
  // so a script that holds one stays out whole. Its other variables are recorded.
  void clean_files() {
    for (const auto* folder : {"etc/conda/activate.d", "etc/conda/deactivate.d", "bin"}) {
      for (const auto* item : survey_.tree.under(folder)) {
        if (contains(lowercase(item->first), "activate")) learn_file(item->first);
      }
    }
    for (const auto& step : survey_.environment.activation) {
      if (!declares_variables(step.file)) continue;
      texts_.erase(*survey_.tree.resolve(step.file));
      if (!survey_.filter.puts_back(step.file, name_of(step.file), true)) clean_table(step);
    }
    std::vector<LeftOut> unwanted;
    for (const auto& [path, text] : texts_) {
      const bool has_own =
          !survey_.tree.find(path)->is_listed &&
          (!assigned_secrets(text).empty() || without_setting_credentials(text, false) != text);
      if ((has_own || repeats_secret(text)) && !survey_.filter.puts_back(path, name_of(path), true))
        unwanted.push_back({path, std::string(withheld::kSecret)});
    }
    survey_.leave_out_all(unwanted);
  }

  Survey& survey_;
  const Strings& included_;
  Cleaned& cleaned_;
  std::map<std::string, std::string> texts_;
  std::unordered_set<std::string> words_;
  std::set<std::string> secrets_;
  std::set<std::string> allowed_;  // secrets that --include-variable lets travel
};

}  // namespace

void settle_variables(Survey& survey, const Strings& included, Cleaned& cleaned) {
  auto& environment = survey.environment;
  auto files = environment.activation_files;
  // Later scripts build on earlier ones, so without one they all run again.
  if (std::erase_if(files, [&](const auto& file) { return survey.tree.follow(file) == nullptr; }) >
      0)
    environment.activation = record_activation(environment, files, survey.reporter);
  VariableJudge(survey, included, cleaned).run();
}

}  // namespace envpack
