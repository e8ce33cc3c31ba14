#pragma once

// Clues from Python source that is not run. Comments and docstrings count too, so each result may
// hold more than the code uses.

#include <string_view>
#include <vector>

#include "envpack/base/text.hpp"

namespace envpack {

// The dotted names that import statements may load. "from .a import b" gives ".a" and ".a.b".
Strings imports_in(std::string_view source);

// Each run of path characters that a quote ends: "data/x.csv" whole, and ".cpp" from "*.cpp".
std::vector<std::string_view> quoted_paths_in(std::string_view source);

// The string literals that hold an absolute path and no escape, each with its quotes.
std::vector<std::string_view> absolute_literals_in(std::string_view source);

// The names that are given to ctypes or cffi to open: "libmagic.so.1", or for short "magic".
Strings libraries_opened_in(std::string_view source);

// Whether Python runs this line of a .pth file.
bool is_import_line(std::string_view line);
// The folder that a line of a .pth file adds to sys.path, or "" for a comment or an import.
std::string folder_of_pth_line(std::string_view line, std::string_view pth_source);

}  // namespace envpack
