#include <algorithm>
#include <cctype>

#include "secrets.hpp"

namespace envpack {
namespace {

// "X-Amz-Signature", "API_KEY" and "apiKey" become their words, in lower case.
Strings words_of_name(std::string_view name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto c = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(c) != 0 && std::islower(static_cast<unsigned char>(name[i - 1])) != 0)
      spaced += ' ';
    spaced += std::isalpha(c) != 0 ? static_cast<char>(std::tolower(c)) : ' ';
  }
  const auto words = split(spaced, " ");
  return {words.begin(), words.end()};
}

bool is_name_byte(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
}

// A value up to its closing quote, or else up to a space or a separator.
std::string_view leading_value(std::string_view text) {
  text = trim(text);
  if (text.starts_with('"') || text.starts_with('\''))
    return before(text.substr(1), text.substr(0, 1));
  return text.substr(0, text.find_first_of(" \t;&'\""));
}

}  // namespace

bool is_private_folder_name(std::string_view name) {
  return is_any_of(name, {".git",
                          ".hg",
                          ".svn",
                          ".bzr",
                          ".jj",
                          ".ssh",
                          ".aws",
                          ".azure",
                          ".gnupg",
                          ".kube",
                          ".docker",
                          ".oci",
                          ".gsutil",
                          ".terraform",
                          ".direnv",
                          ".secrets",
                          ".config",
                          ".dvc",
                          ".kaggle",
                          ".huggingface",
                          ".password-store",
                          ".ipynb_checkpoints",
                          ".mypy_cache",
                          ".pytest_cache",
                          ".ruff_cache",
                          ".idea",
                          ".vscode",
                          ".history"});
}

bool is_private_name(std::string_view given) {
  const auto name = lowercase(given);
  const auto stem = before(name, ".");
  if (name.starts_with('.')) {
    // Editors' swap files keep what has since been deleted, as the histories of shells do.
    return is_private_folder_name(name) || (name.starts_with(".env") && name != ".envpack") ||
           is_secret_name(name) || is_secret_name(before(name.substr(1), ".")) ||
           ends_with_any(name, {"_history", ".swp", ".env"}) ||
           is_any_of(name,
                     {".netrc", ".npmrc", ".yarnrc", ".pypirc", ".pgpass", ".my.cnf", ".s3cfg",
                      ".boto", ".databrickscfg", ".htpasswd", ".dockercfg", ".flaskenv"});
  }
  const bool is_settings =
      ends_with_any(name, {".toml", ".json", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".txt"});
  const bool is_key_store = ends_with_any(name, {".p12", ".pfx", ".jks", ".keystore", ".keytab"});
  return (is_settings && is_any_of(stem, {"secrets", "secret", "credentials"})) ||
         (is_key_store && !contains(name, "trust")) || ends_with_any(name, {".env", ".tfstate"}) ||
         is_any_of(name,
                   {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "_netrc", "kubeconfig", "token",
                    "token.json", "stored_tokens", "application_default_credentials.json",
                    // virtualenvwrapper's hooks
                    "preactivate", "postactivate", "predeactivate", "postdeactivate"});
}

bool holds_private_key(std::string_view content) {
  if (content.starts_with("PuTTY-User-Key-File-") || contains(content, "AGE-SECRET-KEY-1"))
    return true;
  for (auto rest = after(content, "-----BEGIN "); !rest.empty();
       rest = after(rest, "-----BEGIN ")) {
    const auto heading = rest.substr(0, 50);
    const auto label = before(heading, "-----");
    if (label == heading || !contains(label, "PRIVATE KEY")) continue;
    // A key follows on a new line, which JSON writes as \n. Text about keys goes on otherwise.
    const auto body = rest.substr(label.size() + 5);
    if (body.starts_with('\n') || body.starts_with('\r') || body.starts_with('\\') ||
        trim(body.substr(0, 8)).starts_with("MI"))
      return true;
  }
  return false;
}

bool is_secret_name(std::string_view name) {
  const auto words = words_of_name(name);
  // Whoever knows a webhook's URL can post to it.
  if (std::ranges::count(words, "webhook") > 0) return true;
  if (words.empty() || is_any_of(words.back(), {"file", "path", "dir", "home", "url", "uri",
                                                "endpoint", "length", "type", "ttl"}))
    return false;
  const auto& last = words.back();
  const auto previous = words.size() > 1 ? words[words.size() - 2] : "";
  if (last == "key" || last == "keys") {
    return !is_any_of(previous,
                      {"public", "primary", "foreign", "sort", "partition", "cache", "join"});
  }
  if (is_any_of(last, {"pass", "sshpass", "dbpass", "auth", "authorization", "pat", "jwt", "sas",
                       "cookie", "creds"}) ||
      (words.size() > 1 && is_any_of(last, {"pwd", "pw"})) ||
      contains(lowercase(name), "access_key"))
    return true;
  return std::ranges::any_of(words, [](const std::string& word) {
    return ends_with_any(
        word, {"token", "secret", "secrets", "password", "passwd", "passphrase", "credential",
               "credentials", "apikey", "accesskey", "secretkey", "privatekey"});
  });
}

bool is_secret(std::string_view name, std::string_view value) {
  return !is_any_of(lowercase(value), {"", "0", "1", "true", "false", "yes", "no", "none"}) &&
         is_secret_name(name);
}

Strings assigned_secrets(std::string_view text) {
  Strings values;
  for (const auto line : split(text, "\r\n")) {
    // fish and csh put a space between the name and the value.
    const auto words = split(line, " \t#");
    const bool is_spaced = !words.empty() && is_any_of(words[0], {"set", "setenv"});
    for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
      for (end = start; end < line.size() && is_name_byte(static_cast<unsigned char>(line[end]));)
        ++end;
      const auto rest = trim(line.substr(end));
      const bool assigns = rest.starts_with('=') && !rest.starts_with("==");
      if (end == start || (!assigns && !is_spaced) || (start > 0 && line[start - 1] == '$'))
        continue;
      const auto value = leading_value(assigns ? rest.substr(1) : rest);
      const auto name = line.substr(start, end - start);
      if (!value.starts_with('$') && name != "key" && is_secret(name, value))
        values.emplace_back(value);
    }
  }
  return values;
}

// Generated code is full of names such as "token", so only one in capitals with a quoted value
// counts, and not if that value repeats the name, as in an enumeration.
bool module_holds_secret(std::string_view source) {
  for (const auto line : split(source, "\r\n")) {
    const auto sign = std::min(line.find_first_of("=:"), line.size());
    const auto names = split(line.substr(0, sign), " \t\"'{[]");
    const auto rest = trim(contains(line, "=") ? after(line, "=") : after(line, ":"));
    if (names.empty() || !starts_with_any(rest, {"\"", "'"})) continue;
    const auto value = leading_value(rest);
    const bool is_constant =
        std::ranges::none_of(names.back(), [](unsigned char c) { return std::islower(c) != 0; });
    if (is_constant && is_secret(names.back(), value) &&
        lowercase(value) != lowercase(names.back()))
      return true;
  }
  return holds_private_key(source) || without_url_credentials(source) != source;
}

}  // namespace envpack
