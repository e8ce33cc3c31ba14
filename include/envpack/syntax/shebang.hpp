#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "envpack/model/content.hpp"

namespace envpack {

// How much of a script's start can matter.
constexpr std::size_t kShebangBytes = 8192;

// The interpreter that a script asks for.
struct Shebang {
  std::string program;  // a path, or the bare name given to /usr/bin/env
  Strings arguments;
  std::size_t length = 0;  // the bytes that say so, with their last newline
};

// Reads a direct shebang, one through env, or the /bin/sh wrapper that pip, uv and conda write.
// `known_prefixes` settles where a path with spaces ends.
std::optional<Shebang> parse_shebang(std::string_view start, const Strings& known_prefixes = {});

// python, python3, python3.13t and the like.
bool is_python_name(std::string_view name);

// Splits at spaces and removes quotes as sh does, expanding nothing.
Strings shell_words(std::string_view line);

// After a form feed, "#" starts a comment for Python but a command's name for sh. So Python skips
// the line, which leaves docstrings and __future__ imports alone, and sh runs the rest of it.
constexpr std::string_view kShellOnly = "\f#/ 2>/dev/null; ";
constexpr std::string_view kPassOn = " \"$0\" \"$@\"\n";

// One line of sh that runs `program`, given relative to the script that holds the line. It works
// through links and with an empty PATH.
std::string exec_beside_script(const std::string& program, const Strings& arguments);

// Whether a rewritten script runs on the tree's Python with no options.
bool is_plain_python_script(const Content& content);

}  // namespace envpack
