#pragma once

// The commands that look at an archive, an extracted tree or an environment.

#include <cstdint>
#include <string>
#include <vector>

#include "envpack/base/reporter.hpp"
#include "envpack/model/manifest.hpp"

namespace envpack {

// Only an environment that was never packed has its interpreter run.
Manifest manifest_of(const std::string& path, unsigned threads, Reporter& reporter);

// As manifest_of(), but an extracted tree's files are read from the disk.
Manifest present_contents(const std::string& path, unsigned threads, Reporter& reporter);

struct PackageSize {
  Package package;  // no name: the files that no package owns
  std::uint64_t size = 0;
  std::uint64_t files = 0;
};

// Largest first.
std::vector<PackageSize> sizes_by_package(const Manifest& manifest);

struct Verified {
  Manifest manifest;
  std::size_t modules = 0;  // how many were imported
};

// Throws if anything differs from the manifest, or with `run`, if an import fails or reaches
// outside.
Verified verify(const std::string& path, bool run, unsigned threads);

enum class ChangeKind : std::uint8_t { added, removed, changed };

struct Change {
  ChangeKind kind;
  std::string name;  // a package's name or a file's path
  std::int64_t size_change = 0;
  std::string old_version{};
  std::string new_version{};
};

struct Difference {
  std::vector<Change> packages;
  std::vector<Change> files;
  std::int64_t size_change = 0;

  bool is_same() const { return packages.empty() && files.empty(); }
};

Difference diff(const Manifest& from, const Manifest& to);

}  // namespace envpack
