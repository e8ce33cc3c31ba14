#pragma once

#include "envpack/collect/collect.hpp"

namespace envpack {

// A Python package whose code lies in a project folder.
struct EditableInstall {
  int package = kNoPackage;
  std::string project;  // free of links
  Strings files;        // what the installer put in the tree
};

// An inventory in the making, with what only this phase needs to know.
struct Survey : Inventory, Context {
  std::vector<EditableInstall> editables{};
  // Errors that count only if the path is not excluded later.
  std::map<std::string, Error> problems{};
  // The user's folders on disk whose ignore rules count, each with whether it is an editable's.
  std::map<std::string, bool, std::less<>> projects{};
  // Folders of the tree that are packages although they have no __init__.py.
  std::set<std::string, std::less<>> namespace_packages{};
  // For a file that several packages install, all of them but the entry's own.
  std::map<std::string, std::vector<int>> other_owners{};
  // The site folders, and other folders of the tree that hold installed distributions.
  Strings package_folders{};

  // As locate(), but only if the entry there really is that file or folder.
  std::optional<std::string> copy_of(const std::string& source) const;
  // The innermost of `projects` that holds a path on disk, or null.
  const std::pair<const std::string, bool>* project_of(std::string_view source) const;
  // Gives an entry, and all below it that has no package yet, to this one.
  void set_owner(const std::string& path, int package);
  // Leaves out each, and then removes the folders that have nothing left in them.
  void leave_out_all(const std::vector<LeftOut>& unwanted);
};

}  // namespace envpack
