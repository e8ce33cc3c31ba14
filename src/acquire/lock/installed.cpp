// What pip and uv have installed into the environment so far.
#include <algorithm>
#include <filesystem>
#include <map>

#include "envpack/base/path.hpp"
#include "envpack/syntax/package_metadata.hpp"
#include "tools.hpp"

namespace envpack {
namespace {

// The metadata folders of the packages that list one file with different hashes.
std::set<std::string> find_rivals(const std::set<std::string>& folders) {
  struct Claim {
    std::string_view folder;
    std::string hash;
  };
  std::map<std::string, std::vector<Claim>> claims;
  for (const auto& folder : folders) {
    const auto record = is_file(folder + "/RECORD") ? read_file(folder + "/RECORD") : "";
    for (const auto line : split(record, "\r\n")) {
      claims[std::string(before(line, ",sha256="))].push_back(
          {folder, std::string(after(line, ",sha256="))});
    }
  }
  std::set<std::string> rivals;
  for (const auto& [path, all] : claims) {
    if (std::ranges::count(all, all[0].hash, &Claim::hash) == std::ssize(all)) continue;
    for (const auto& claim : all) rivals.emplace(claim.folder);
  }
  return rivals;
}

std::map<std::string, std::filesystem::file_time_type> installation_times(const Job& job) {
  std::map<std::string, std::filesystem::file_time_type> times;
  for (const auto& folder : metadata_folders(job))
    times[folder] = std::filesystem::last_write_time(folder + "/INSTALLER");
  return times;
}

}  // namespace

std::set<std::string> metadata_folders(const Job& job) {
  std::set<std::string> folders;
  for (const auto& library : list_folder(join(job.folder, "lib"))) {
    const auto site = real_path(join(job.folder, "lib/" + library + "/site-packages"));
    if (!site) continue;
    for (const auto& name : list_folder(*site)) {
      const auto installer = join(*site, name + "/INSTALLER");
      if (is_file(installer) && is_any_of(trim(read_file(installer)), {"pip", "uv"}))
        folders.insert(join(*site, name));
    }
  }
  return folders;
}

void install_with_uv(const Job& job, const Strings& arguments) {
  const auto earlier = installation_times(job);
  run_tool(job, uv_command(), arguments);
  auto present = installation_times(job);
  if (present == earlier) return;
  // uv installs in parallel, so chance would decide whose file stays, as with OpenCV's variants.
  bool is_in_order = true;
  for (const auto& folder : find_rivals(metadata_folders(job))) {
    is_in_order = is_in_order && earlier.contains(folder) && earlier.at(folder) == present[folder];
    const auto package = distribution_named_by(name_of(folder));
    if (is_in_order || !package) continue;
    auto again = arguments;
    again.push_back("--reinstall-package=" + package->name);
    run_tool(job, uv_command(), again);
  }
}

}  // namespace envpack
