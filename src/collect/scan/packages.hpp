#pragma once

// Package metadata says who owns a file. It never decides what is packed: the disk does.

#include <string>
#include <vector>

#include "envpack/syntax/package_metadata.hpp"
#include "survey.hpp"

namespace envpack {

// Lists the packages in the manifest, marks the entries that each owns, and finds editable ones.
void read_packages(Survey& survey);

// The packages with this conda or distribution name, compared as PyPI compares names.
std::vector<int> find_packages(Survey& survey, std::string_view name);

// For an environment that is built from a lock: its packages must be as they were published.
void refuse_edited_files(Survey& survey);

// Notes the libraries that modules open by name, as with ctypes.
void find_opened_libraries(Survey& survey);

// Warns of requirements that only the packer's ~/.local or PYTHONPATH meets.
void check_requirements(Survey& survey);

}  // namespace envpack
