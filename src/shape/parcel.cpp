#include <nlohmann/json.hpp>

#include "envpack/base/assets.hpp"
#include "envpack/shape/shape.hpp"

namespace envpack {

void add_parcel_metadata(Plan& plan, const Parcel& parcel) {
  using Json = nlohmann::json;
  auto packages = Json::array();
  // Cloudera Manager refuses a repeated name or a blank version, and conda and pip share names.
  std::set<std::string> names;
  for (const auto& package : plan.manifest.packages) {
    auto name = package.name;
    while (!names.insert(name).second) name += '-' + package.source;
    packages.push_back(
        {{"name", name}, {"version", trim(package.version).empty() ? "unknown" : package.version}});
  }
  const Json component{
      {"name", parcel.name}, {"version", parcel.version}, {"pkg_version", parcel.version}};
  const Json description{
      {"schema_version", 1},
      {"name", parcel.name},
      {"version", parcel.version},
      {"extraVersionInfo",
       {{"baseVersion", parcel.version},
        {"fullVersion", parcel.version + '-' + parcel.distro},
        {"patchCount", "0"}}},
      {"setActiveSymlink", true},
      {"provides", Json::array({"spark-plugin"})},
      {"scripts", {{"defines", "conda_env.sh"}}},
      {"components", Json::array({component})},
      {"packages", packages},
      {"users", Json::object()},
      {"groups", Json::array()},
  };
  plan.tree.put_file("meta/parcel.json",
                     description.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  plan.tree.put_file("meta/conda_env.sh", std::string(asset("parcel_env.sh")), 0755);
}

}  // namespace envpack
