#include <algorithm>
#include <cctype>

#include "secrets.hpp"

namespace envpack {
namespace {

constexpr auto npos = std::string_view::npos;

// The length of "user:password@" at the start of an address, or 0.
std::size_t login_length(std::string_view address) {
  const auto authority = address.substr(0, address.find_first_of("/?#"));
  if (const auto at = authority.rfind('@'); at != npos) return at + 1;
  // What follows a colon and is no port is a password with a slash in it, as AWS's keys have.
  const auto port = after(authority, ":");
  const bool has_password = !port.empty() && !parse_number(before(port, ",")) &&
                            !authority.starts_with('[') && !port.starts_with('$');
  const auto at = address.find('@');
  return has_password && at != npos ? at + 1 : 0;
}

// On the web a user name alone may be a token. Elsewhere it is part of the address, as in
// ssh://git@host or abfss://container@account. A variable's name in place of a secret is none.
std::string kept_of_login(std::string_view login, bool is_web) {
  const auto secret = contains(login, ":") ? after(login, ":") : is_web ? login : "";
  if (secret.empty() || secret.starts_with('$')) return std::string(login);
  return is_web || login.starts_with(':') ? "" : std::string(before(login, ":")) + '@';
}

std::string without_channel_token(std::string_view path, bool is_for_conda) {
  const auto token = before(after(path, "/t/"), "/");
  const bool looks_random = token.size() >= 32 && token.find_first_of("0123456789") != npos;
  const bool is_channel = is_for_conda || contains(before(path, "/t/"), "conda");
  if (token.empty() || token.starts_with('$') || !(is_channel || looks_random))
    return std::string(path);
  return std::string(before(path, "/t/")).append(after(path, "/t/").substr(token.size()));
}

// `query` starts with its "?", or with ";" as in JDBC.
std::string without_secret_parameters(std::string_view query) {
  std::string kept;
  const auto opening = query.substr(0, 1);
  while (!query.empty()) {
    const auto parameter = query.substr(0, query.find_first_of("&;", 1));
    query.remove_prefix(parameter.size());
    const auto name = percent_decode(before(parameter.substr(1), "="));
    const auto value = after(parameter, "=");
    const bool signs =
        !value.empty() && (is_any_of(lowercase(name), {"sig", "pwd", "awsaccesskeyid"}) ||
                           lowercase(name).ends_with("signature"));
    if ((signs || is_secret(name, value)) && !value.starts_with('$')) continue;
    kept.append(kept.empty() ? opening : parameter.substr(0, 1)).append(parameter.substr(1));
  }
  return kept;
}

// `address` is what follows "://".
std::string clean_address(std::string_view address, bool is_web, bool is_for_conda) {
  const auto login = address.substr(0, login_length(address));
  address.remove_prefix(login.size());
  const auto fragment = address.substr(before(address, "#").size());
  address.remove_suffix(fragment.size());
  const auto path = address.substr(0, address.find_first_of("?;"));
  return kept_of_login(login, is_web) +
         (is_web ? without_channel_token(path, is_for_conda) : std::string(path)) +
         without_secret_parameters(address.substr(path.size())) + std::string(fragment);
}

}  // namespace

std::string without_url_credentials(std::string_view text, bool is_for_conda) {
  std::string result;
  result.reserve(text.size());
  for (auto at = text.find("://"); at != npos; at = text.find("://")) {
    const auto scheme =
        lowercase(text.substr(at - std::min<std::size_t>(at, 5), std::min<std::size_t>(at, 5)));
    result += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    auto address = text.substr(0, text.find_first_of(" \t\r\n\"<>\\"));
    // In a list, another URL may follow with no space between.
    if (const auto next = address.find("://"); next != npos)
      address = address.substr(0, std::min(address.find_last_of(",|", next), address.size()));
    // A quote ends a URL, but may be part of a password.
    address = address.substr(0, address.find('\'', login_length(address)));
    result += clean_address(address, ends_with_any(scheme, {"http", "https"}), is_for_conda);
    text.remove_prefix(address.size());
  }
  return result.append(text);
}

std::string without_proxy_login(std::string_view proxy) {
  if (contains(proxy, "://") || !contains(before(proxy, "@"), ":"))
    return without_url_credentials(proxy);
  const auto login = proxy.substr(0, proxy.rfind('@') + 1);
  return kept_of_login(login, true).append(proxy.substr(login.size()));
}

std::string without_setting_credentials(std::string_view text, bool is_for_conda) {
  const auto cleaned = without_url_credentials(text, is_for_conda);
  std::string result(cleaned, 0, cleaned.size() - without_bom(cleaned).size());
  for (auto rest = without_bom(cleaned); !rest.empty();) {
    std::string line(rest.substr(0, before(rest, "\n").size() + 1));
    rest.remove_prefix(line.size());
    const auto sign = std::min(line.find_first_of("=:"), line.size() - 1);
    const auto key = split(std::string_view(line).substr(0, sign), " \t#;\"'");
    const auto values = split(std::string_view(line).substr(sign + 1), " \t\r\n\"'");
    if (key.size() == 1 && !values.empty() && !values[0].starts_with('$') &&
        is_secret(key[0], values[0]))
      continue;
    if (!values.empty() && !contains(line, "://") &&
        (is_for_conda || contains(lowercase(line), "proxy")))
      line = replace_all(line, std::string(values[0]), without_proxy_login(values[0]));
    result += line;
  }
  return result;
}

}  // namespace envpack
