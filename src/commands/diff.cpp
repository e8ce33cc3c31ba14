#include <map>
#include <set>

#include "envpack/base/path.hpp"
#include "envpack/commands/examine.hpp"
#include "envpack/syntax/package_metadata.hpp"
#include "envpack/unpack/compare_tree.hpp"

namespace envpack {
namespace {

// Hard links count as the files that they share: how content is stored is no difference.
const Record* file_at(const Manifest& manifest, const std::string& path) {
  const auto* record = manifest.content_record(path);
  return record != nullptr && record->type != EntryType::folder ? record : nullptr;
}

bool is_same(const Record& a, const Record& b) {
  return a.type == b.type && a.link == b.link &&
         (a.type != EntryType::file || (a.hash == b.hash && a.mode == b.mode));
}

// Whether both have bytecode of one size here, for the same source. A manifest has one hash for
// the header and the code together, so this is all that can be compared once the header differs.
bool is_retimed_bytecode(const Manifest& from, const Manifest& to, const std::string& path) {
  const auto source = source_of_bytecode(path);
  const auto *old = file_at(from, path), *now = file_at(to, path);
  const auto *old_source = file_at(from, source), *new_source = file_at(to, source);
  return old != nullptr && now != nullptr && old->size == now->size && old_source != nullptr &&
         new_source != nullptr && is_same(*old_source, *new_source);
}

std::int64_t size_of(const Record* record) {
  return record == nullptr ? 0 : static_cast<std::int64_t>(record->size);
}

ChangeKind kind_of(bool was_there, bool is_there) {
  return !was_there ? ChangeKind::added : !is_there ? ChangeKind::removed : ChangeKind::changed;
}

std::map<std::string, std::string> versions_of(const Manifest& manifest) {
  std::map<std::string, std::string> versions;
  for (const auto& package : manifest.packages) versions[package.name] = package.version;
  versions.erase("");
  return versions;
}

// A package whose metadata is gone has been removed, and new metadata means a new package.
void update_packages(Manifest& tree, const Manifest& packed) {
  const auto describes = [](const Record& record) {
    return parent_of(record.path) == "conda-meta" ? conda_package_named_by(name_of(record.path))
                                                  : distribution_named_by(name_of(record.path));
  };
  std::set<int> removed;
  for (const auto& record : packed.records) {
    if (describes(record) && tree.find(record.path) == nullptr) removed.insert(record.package);
  }
  for (const auto& record : tree.records) {
    const auto package = describes(record);
    if (package) removed.erase(record.package);
    if (package && packed.find(record.path) == nullptr) tree.packages.push_back(*package);
  }
  removed.erase(kNoPackage);
  for (const int index : removed) tree.packages[static_cast<std::size_t>(index)] = {};
}

}  // namespace

Manifest present_contents(const std::string& path, unsigned threads, Reporter& reporter) {
  auto packed = manifest_of(path, threads, reporter);
  if (!exists(join(path, layout::kOwnFolder))) return packed;
  auto tree = packed;
  tree.records = records_on_disk(path, packed, threads);
  update_packages(tree, packed);
  return tree;
}

Difference diff(const Manifest& from, const Manifest& to) {
  Difference difference;
  std::map<std::string, std::int64_t> changed_owners;
  std::set<std::string_view> paths;
  for (const auto* manifest : {&from, &to}) {
    for (const auto& record : manifest->records) paths.insert(record.path);
  }
  // A dependency file gives all sources one time, and so all their bytecode another header.
  const bool retimes = from.dependency_file.empty() != to.dependency_file.empty();
  for (const auto name : paths) {
    const std::string path(name);
    const auto* old = file_at(from, path);
    const auto* now = file_at(to, path);
    if (old == nullptr ? now == nullptr : now != nullptr && is_same(*old, *now)) continue;
    if (retimes && is_retimed_bytecode(from, to, path)) continue;
    difference.files.push_back(
        {kind_of(old != nullptr, now != nullptr), path, size_of(now) - size_of(old)});
    difference.size_change += size_of(now) - size_of(old);
    if (old != nullptr) changed_owners[from.owner_of(path)] -= size_of(old);
    if (now != nullptr) changed_owners[to.owner_of(path)] += size_of(now);
  }

  auto old_versions = versions_of(from);
  auto new_versions = versions_of(to);
  auto all = old_versions;
  all.insert(new_versions.begin(), new_versions.end());
  for (const auto& [name, version] : all) {
    const auto kind = kind_of(old_versions.contains(name), new_versions.contains(name));
    if (kind == ChangeKind::changed && old_versions[name] == new_versions[name] &&
        !changed_owners.contains(name))
      continue;
    difference.packages.push_back(
        {kind, name, changed_owners[name], old_versions[name], new_versions[name]});
  }
  return difference;
}

}  // namespace envpack
