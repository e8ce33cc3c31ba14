#include <nlohmann/json.hpp>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "package_sources.hpp"

namespace envpack {
namespace {

// Reads the "files" list and then stops, because the rest of a record is five times as long.
class FileListReader : public nlohmann::json_sax<nlohmann::json> {
 public:
  Strings files;

  bool key(std::string& name) override {
    in_files_ = depth_ == 1 && name == "files";
    return true;
  }
  bool string(std::string& value) override {
    if (in_files_) files.push_back(std::move(value));
    return true;
  }
  bool start_object(std::size_t) override { return ++depth_ > 0; }
  bool end_object() override { return --depth_ > 0; }
  bool end_array() override { return !in_files_; }
  bool start_array(std::size_t) override { return true; }
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(std::int64_t) override { return true; }
  bool number_unsigned(std::uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override {
    damaged = true;
    return false;
  }

  bool damaged = false;

 private:
  int depth_ = 0;
  bool in_files_ = false;
};

Installed read_record(Survey& survey, Tree::Item& record) {
  FileListReader reader;
  nlohmann::json::sax_parse(read_all(record.second.content), &reader);
  if (reader.damaged) {
    survey.reporter.warn(record.first +
                         " is not valid JSON; the package's files are packed anyway");
  }
  Installed installed{*conda_package_named_by(name_of(record.first)), record.first, {&record}};
  for (const auto& path : reader.files) {
    auto* entry = survey.tree.find_item(path);  // a link belongs to the package itself
    if (entry == nullptr) entry = survey.tree.find_item(survey.tree.resolve(path).value_or(""));
    if (entry != nullptr) {
      installed.entries.push_back(entry);
    } else if (path.ends_with(".dist-info/METADATA") || path.ends_with(".egg-info/PKG-INFO")) {
      installed.lost_metadata = true;
    }
  }
  return installed;
}

}  // namespace

std::vector<Installed> read_conda_packages(Survey& survey) {
  auto records = survey.tree.under("conda-meta");
  std::erase_if(records, [](const Tree::Item* item) {
    return !item->second.is_file() || !conda_package_named_by(name_of(item->first));
  });
  std::vector<Installed> packages(records.size());
  parallel_for(records.size(), survey.threads,
               [&](std::size_t i, unsigned) { packages[i] = read_record(survey, *records[i]); });
  return packages;
}

}  // namespace envpack
