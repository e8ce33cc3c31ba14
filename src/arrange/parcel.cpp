#include <nlohmann/json.hpp>

#include <fmt/chrono.h>
#include "envpack/base/assets.hpp"
#include "envpack/base/path.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

// A parcel's name and version decide its file name, its top folder and where it is installed.
void choose_place(ArrangeOptions& options, const std::string& environment_name) {
  auto& parcel = options.parcel;
  if (parcel.name.empty()) parcel.name = environment_name;
  if (parcel.version.empty()) {
    const auto date = fmt::gmtime(options.epoch.value_or(std::time(nullptr)));
    parcel.version =
        fmt::format("{}.{:02}.{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
  }
  for (const auto& part : {parcel.name, parcel.distro}) {
    if (contains(part, "-")) {
      throw Error(part, "has a hyphen, which a parcel's name and distribution may not",
                  "choose another with --parcel-name or --parcel-distro");
    }
  }
  const auto folder = parcel.name + '-' + parcel.version;
  if (contains(folder, "/"))
    throw Error(folder, "has a slash, which a parcel's name and version may not");
  options.placement = {join(parcel.root, folder), folder, folder + '-' + parcel.distro + ".parcel"};
}

// Cloudera Manager reads the meta/ folder.
void add_parcel_metadata(Image& image, const Parcel& parcel) {
  using Json = nlohmann::json;
  auto packages = Json::array();
  // Cloudera Manager refuses a repeated name or a blank version, and conda and pip share names.
  std::set<std::string> names;
  for (const auto& package : image.packages) {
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
  image.tree.put_file("meta/parcel.json",
                      description.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  image.tree.put_file("meta/conda_env.sh", std::string(asset("parcel_env.sh")), 0755);
}

Layer arrange(Image image, const ArrangeOptions& options, const Context& context) {
  finish_packages(image);
  add_parcel_metadata(image, options.parcel);
  return fit_environment(std::move(image), options, context);
}

}  // namespace

const Product kParcel{arrange, Delivery::extracted, "--entry-point --arcroot --dest-prefix",
                      choose_place};

}  // namespace envpack
