#pragma once

#include <set>
#include <string>

#include <mutex>
#include <unordered_set>
#include "survey.hpp"

namespace envpack {

// Knows which files a job does not use at run time.
class Slimmer {
 public:
  explicit Slimmer(Survey& survey);

  // Why --slim drops a path, or "".
  std::string reason_for(const std::string& path) const;

 private:
  void learn_from(const Tree::Item& module, const std::string& root);
  bool is_unused_test(std::string_view path) const;
  bool may_be_read(const std::string& path) const;

  Strings import_roots_;
  std::mutex mutex_;
  std::set<std::string> extensions_;             // each one's path, without its suffixes
  std::set<std::string, std::less<>> imported_;  // test folders that other code imports from
  std::unordered_set<std::string> named_files_;  // file names that any module has in quotes
  std::unordered_set<std::string>
      named_nearby_;  // other quoted words, each after its module's folder
};

}  // namespace envpack
