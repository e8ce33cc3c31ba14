#pragma once

// Recognises secrets by name or by form. Nothing here touches the disk.

#include <string>
#include <string_view>

#include "envpack/base/text.hpp"

namespace envpack {

// Folders that hold version history or logins, such as .git and .ssh.
bool is_private_folder_name(std::string_view name);
// Those, and files such as .env and secrets.toml.
bool is_private_name(std::string_view name);
bool holds_private_key(std::string_view content);

// The name of a variable, a setting or a URL's parameter: HF_TOKEN, but not MAX_TOKENS.
bool is_secret_name(std::string_view name);
// A switch such as HF_HUB_DISABLE_IMPLICIT_TOKEN=1 has a secret's name and holds none.
bool is_secret(std::string_view name, std::string_view value);
// The values that a script or a connection string gives to secrets' names.
Strings assigned_secrets(std::string_view text);

// Whether Python source gives a secret to a constant, or has a URL with credentials.
bool module_holds_secret(std::string_view source);

// Removes user names, passwords and secret parameters from URLs. conda also puts a token into a
// URL's path, which looks like any other path unless the text is known to be conda's.
std::string without_url_credentials(std::string_view text, bool is_for_conda = false);
// The same for a proxy, which may be given with no scheme, as user:password@host:port.
std::string without_proxy_login(std::string_view proxy);
// For the settings of pip, uv and conda: also removes secret settings and logins for proxies.
std::string without_setting_credentials(std::string_view text, bool is_for_conda);

}  // namespace envpack
