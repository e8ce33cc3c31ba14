#pragma once

// Package metadata says who owns a file. It never decides what is packed: the disk does.

#include <string>
#include <vector>

#include "envpack/model/plan.hpp"

namespace envpack {

// Lists the packages in the manifest, marks the entries that each owns, and finds editable ones.
void read_packages(Plan& plan);

// The packages with this conda or distribution name, compared as PyPI compares names.
std::vector<int> find_packages(Plan& plan, std::string_view name);

// Drops the packages of which nothing is packed, and lists the others' top-level modules.
void finish_packages(Plan& plan);

// Warns of requirements that only the packer's ~/.local or PYTHONPATH meets.
void check_requirements(Plan& plan);

// The name and version in "NAME-VERSION.dist-info" or "NAME-VERSION-py3.11.egg-info".
std::optional<Package> distribution_named_by(std::string_view folder_name);
// The same for a record in conda-meta, which is named "NAME-VERSION-BUILD.json".
std::optional<Package> conda_package_named_by(std::string_view record_name);

// The first field of each row of a CSV file, such as a distribution's RECORD.
Strings first_column(std::string_view csv);

// "Scikit_Learn" becomes "scikit-learn".
std::string canonical_name(std::string_view name);

}  // namespace envpack
