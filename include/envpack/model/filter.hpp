#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "envpack/base/reporter.hpp"

namespace envpack {

struct Pattern {
  bool include = false;
  std::string glob;
};

// --exclude and --include in order: the last pattern that matches a path decides. Any thread may
// ask.
class Filter {
 public:
  explicit Filter(std::vector<Pattern> patterns);

  // Why a path is left out, or "". `reason` applies if no pattern matches.
  std::string verdict(const std::string& path, std::string reason = {}) const;
  // Whether an --include asks for a file that is private because of `name`, a part of its path.
  // A wide pattern does not: "--exclude 'lib/*' --include '*.json'" is meant to undo the exclusion,
  // and "--include '*/data/*'" is not about data/.env, which `is_secret` marks.
  bool puts_back(const std::string& path, std::string_view name, bool is_secret) const;
  // Whether any --include could match a path below this folder.
  bool may_include_below(std::string_view folder) const;
  // Whether an --include spells out this folder, which is how to get one that is not even walked.
  bool asks_for(std::string_view folder) const;
  void warn_of_unused(Reporter& reporter) const;

 private:
  bool matches(std::size_t index, const std::string& path) const;

  std::vector<Pattern> patterns_;
  mutable std::vector<std::atomic<bool>> used_;
};

}  // namespace envpack
