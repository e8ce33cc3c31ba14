#include "envpack/syntax/package_metadata.hpp"

#include <algorithm>

namespace envpack {

Strings first_column(std::string_view csv) {
  Strings fields;
  for (csv = without_bom(csv); !csv.empty();) {
    std::string field;
    // Only a quoted field can hold a comma or a newline. A doubled quote in it stands for one.
    while (csv.starts_with('"')) {
      const auto part = before(csv.substr(1), "\"");
      csv = after(csv.substr(1), "\"");
      field.append(part).append(csv.starts_with('"') ? "\"" : "");
    }
    const auto row = before(csv, "\n");
    field += before(before(row, ","), "\r");
    if (!field.empty()) fields.push_back(std::move(field));
    csv = after(csv, "\n");  // the other fields, a hash and a size, never span lines
  }
  return fields;
}

std::optional<Package> distribution_named_by(std::string_view folder_name) {
  if (!folder_name.ends_with(".dist-info") && !folder_name.ends_with(".egg-info")) return {};
  const auto stem = folder_name.substr(0, folder_name.rfind('.'));
  return Package{std::string(before(stem, "-")), std::string(before(after(stem, "-"), "-")), "pip"};
}

std::optional<Package> conda_package_named_by(std::string_view record_name) {
  if (!record_name.ends_with(".json") || std::ranges::count(record_name, '-') < 2) return {};
  const auto name_and_version = record_name.substr(0, record_name.rfind('-'));
  const auto hyphen = name_and_version.rfind('-');  // only the name may hold another
  return Package{std::string(name_and_version.substr(0, hyphen)),
                 std::string(name_and_version.substr(hyphen + 1)), "conda"};
}

std::string canonical_name(std::string_view name) {
  std::string result;
  for (const auto part : split(name, "-_."))
    result += (result.empty() ? "" : "-") + lowercase(part);
  return result;
}

}  // namespace envpack
