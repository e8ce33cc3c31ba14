// venv, virtualenv and uv differ only in the keys of their pyvenv.cfg.

#include "envpack/base/error.hpp"
#include "envpack/base/file.hpp"
#include "envpack/base/path.hpp"
#include "envpack/syntax/shebang.hpp"
#include "kinds.hpp"

namespace envpack {
namespace {

// bin/activate names the folder in which the environment was created.
void add_spelling_from_activate(Environment& environment) {
  const auto path = join(environment.prefix, "bin/activate");
  if (!is_file(path)) return;
  const auto text = read_file(path);
  for (const auto line : split(text, "\r\n")) {
    for (const auto& word : shell_words(line)) {
      if (word.starts_with("VIRTUAL_ENV=/")) add_spelling(environment, after(word, "="));
    }
  }
}

}  // namespace

std::map<std::string, std::string> parse_pyvenv_cfg(std::string_view text) {
  std::map<std::string, std::string> settings;
  for (const auto line : split(without_bom(text), "\r\n")) {
    if (contains(line, "=")) settings[lowercase(trim(before(line, "=")))] = trim(after(line, "="));
  }
  return settings;
}

void identify_venv(Environment& environment) {
  const auto path = join(environment.prefix, "pyvenv.cfg");
  const auto text = read_file(path);
  if (text.find('\0') != std::string::npos) {
    throw Error(path, "is not UTF-8 text, so Python cannot read it", "save it as UTF-8");
  }
  auto settings = parse_pyvenv_cfg(text);
  environment.kind = settings.contains("uv")           ? "uv"
                     : settings.contains("virtualenv") ? "virtualenv"
                                                       : "venv";
  environment.prefix_variable = "VIRTUAL_ENV";
  // As in CPython's site module, a missing key means true.
  settings.try_emplace("include-system-site-packages", "true");
  environment.sees_system_packages = lowercase(settings["include-system-site-packages"]) == "true";

  // Without this check a copied interpreter would quietly use some other standard library.
  if (const auto& home = settings["home"]; !home.empty() && !is_folder(home)) {
    const bool from_macos = contains(home, ".framework/") || home.starts_with("/opt/homebrew/") ||
                            home.starts_with("/Users/") || home.starts_with("/Library/");
    if (from_macos) {
      throw not_for_linux(environment.prefix, "macOS");
    }
    throw base_is_gone(home, path);
  }
  add_spelling_from_activate(environment);
  if (is_file(join(environment.prefix, "bin/activate")))
    environment.activation_files = {"bin/activate"};
}

}  // namespace envpack
