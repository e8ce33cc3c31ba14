#pragma once

#include "envpack/model/manifest.hpp"

namespace envpack {

// The name and version in "NAME-VERSION.dist-info" or "NAME-VERSION-py3.11.egg-info".
std::optional<Package> distribution_named_by(std::string_view folder_name);
// The same for a record in conda-meta, which is named "NAME-VERSION-BUILD.json".
std::optional<Package> conda_package_named_by(std::string_view record_name);

// The first field of each row of a CSV file, such as a distribution's RECORD.
Strings first_column(std::string_view csv);

// "Scikit_Learn" becomes "scikit-learn".
std::string canonical_name(std::string_view name);

}  // namespace envpack
