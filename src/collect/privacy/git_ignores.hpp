#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "envpack/base/text.hpp"

namespace envpack {

// The patterns of .gitignore files, for where git cannot be asked: a container without git, or a
// project that was copied without its history.
class IgnoreFiles {
 public:
  // Reads the files in `top` and below it, as they are needed.
  explicit IgnoreFiles(std::string top) : top_(std::move(top)) {}

  // `path` is that of a file below the top.
  bool ignores(std::string_view path);

 private:
  struct Rule {
    Strings parts;
    bool keeps = false;
    bool only_folders = false;
  };
  const std::vector<Rule>& rules_in(std::string_view folder);

  std::string top_;
  std::map<std::string, std::vector<Rule>, std::less<>> rules_;
};

// Which files of a folder git ignores. A repository that ignores the whole folder has no say in it:
// that is how a home folder under version control, or a build folder, treats a project.
class GitIgnores {
 public:
  explicit GitIgnores(std::string folder);

  // `path` is absolute, free of links, and below the folder.
  bool ignores(const std::string& path);

 private:
  std::string folder_;
  std::unordered_set<std::string> kept_;  // what git lists, below the folder
  std::map<std::string, std::unique_ptr<GitIgnores>> submodules_;
  std::string rules_top_ = folder_;
  std::unique_ptr<IgnoreFiles> rules_;
};

}  // namespace envpack
