#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "envpack/base/error.hpp"
#include "envpack/base/reporter.hpp"
#include "envpack/model/environment.hpp"
#include "envpack/model/manifest.hpp"
#include "envpack/model/tree.hpp"

namespace envpack {

// A Python package whose code lies in a project folder.
struct EditableInstall {
  int package = kNoPackage;
  std::string project;  // free of links
  Strings files;        // what the installer put in the tree
};

struct LeftOut {
  std::string path;
  std::string reason;
  std::uint64_t size = 0;
};

// The archive before it is written. Each stage of packing refines it.
struct Plan {
  Environment environment;
  Reporter& reporter;
  unsigned threads = 1;

  Tree tree{};
  Manifest manifest{};
  std::vector<EditableInstall> editables{};
  std::vector<LeftOut> left_out{};
  // Errors that count only if the path is not excluded later.
  std::map<std::string, Error> problems{};
  // Folders on disk, and where the tree has their content.
  std::map<std::string, std::string, std::less<>> mounts{};
  // The user's folders on disk whose ignore rules count, each with whether it is an editable's.
  std::map<std::string, bool, std::less<>> projects{};
  // Folders of the tree that are packages although they have no __init__.py.
  std::set<std::string, std::less<>> namespace_packages{};
  // For a file that several packages install, all of them but the entry's own.
  std::map<std::string, std::vector<int>> other_owners{};
  // Paths on disk that are never packed, such as the output.
  std::set<std::string, std::less<>> off_limits{};
  // The tree's site-packages folders, the environment's own first.
  Strings site_folders{};
  // Those, and other folders of the tree that hold installed distributions.
  Strings package_folders{};
  // What the tree has of sys.path besides the standard library, in its order.
  Strings import_roots{};
  // The glibc version that each binary needs.
  std::map<std::string, std::string> glibc_needs{};
  // Files in memory that entries' contents refer to.
  std::vector<File> scratch{};

  // Where the tree has a path on disk, by any spelling of the prefix or through any mount.
  std::optional<std::string> locate(std::string_view source) const;
  // As locate(), but only if the entry there really is that file or folder.
  std::optional<std::string> copy_of(const std::string& source) const;
  // The innermost of `projects` that holds a path on disk, or null.
  const std::pair<const std::string, bool>* project_of(std::string_view source) const;
  // Gives an entry, and all below it that has no package yet, to this one.
  void set_owner(const std::string& path, int package);
  // Removes an entry, with all below it, and records why.
  void leave_out(const std::string& path, const std::string& reason);
  // Does so for each, and then removes the folders that have nothing left in them.
  void leave_out_all(const std::vector<LeftOut>& unwanted);
  // The names of the packages that own these paths; an unowned path stands for itself.
  Strings owners_of(const Strings& paths) const;
  bool bundles_python() const { return environment.python && manifest.python_prefix.empty(); }
};

}  // namespace envpack
