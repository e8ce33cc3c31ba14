#pragma once

#include "envpack/model/phases.hpp"

namespace envpack {

// Copies folders of a tree to new paths, with each link in them replaced by what it leads to.
class LinkFollower {
 public:
  // `origin` names the environment in errors. Folders for which `is_skipped` holds are not copied.
  LinkFollower(Tree& tree, std::string origin, std::function<bool(const std::string&)> is_skipped)
      : tree_(tree), origin_(std::move(origin)), is_skipped_(std::move(is_skipped)) {}

  // A few nested links can stand for billions of files, so each folder is counted before any is
  // copied. This throws once the running totals pass the archive's limits.
  void count(const std::string& folder);
  void copy(const std::string& folder, const std::string& to, Tree& into,
            std::vector<LeftOut>& left_out);

 private:
  struct Folder {
    std::string path;
    std::vector<std::pair<std::string, const Entry*>> entries{};  // by the path below the folder
    std::vector<std::pair<std::string, Folder*>> links{};         // likewise, those to folders
    std::uint64_t bytes = 0;
    bool is_closed = false;  // skipped, or being copied, so that links in a circle end
  };

  Folder& listing_of(const std::string& path);
  void count(Folder& folder);
  void copy(Folder& folder, const std::string& to, Tree& into, std::vector<LeftOut>& left_out);

  Tree& tree_;
  std::string origin_;
  std::function<bool(const std::string&)> is_skipped_;
  std::map<std::string, Folder> folders_;
  std::uint64_t entries_ = tree_.size();
  std::uint64_t bytes_ = 0;
};

}  // namespace envpack
