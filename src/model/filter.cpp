#include "envpack/model/filter.hpp"

#include <algorithm>

#include "envpack/base/path.hpp"
#include "envpack/base/text.hpp"

namespace envpack {

Filter::Filter(std::vector<Pattern> patterns)
    : patterns_(std::move(patterns)), used_(patterns_.size()) {}

bool Filter::matches(std::size_t index, const std::string& path) const {
  if (!glob_match(patterns_[index].glob, path)) return false;
  used_[index] = true;
  return true;
}

std::string Filter::verdict(const std::string& path, std::string reason) const {
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    if (matches(i, path)) reason = patterns_[i].include ? "" : "--exclude " + patterns_[i].glob;
  }
  return reason;
}

bool Filter::puts_back(const std::string& path, std::string_view name, bool is_secret) const {
  bool is_back = false;
  bool follows_exclude = false;
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    const auto& [include, glob] = patterns_[i];
    if (matches(i, path) && include) {
      is_back = is_back || glob == path || contains(glob, name) ||
                (!follows_exclude && (!is_secret || name_of(glob) != "*"));
    }
    follows_exclude = follows_exclude || !include;
  }
  return is_back;
}

bool Filter::may_include_below(std::string_view folder) const {
  const auto start = std::string(folder) + '/';
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    const auto literal = pattern.glob.substr(0, pattern.glob.find_first_of("*?["));
    return pattern.include &&
           (literal.starts_with(start) || (literal != pattern.glob && start.starts_with(literal)));
  });
}

bool Filter::asks_for(std::string_view folder) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return pattern.include && below(folder, pattern.glob).has_value();
  });
}

void Filter::warn_of_unused(Reporter& reporter) const {
  for (std::size_t i = 0; i < patterns_.size(); ++i) {
    if (used_[i]) continue;
    reporter.warn((patterns_[i].include ? "--include " : "--exclude ") +
                  shell_quote(patterns_[i].glob) +
                  " matches nothing; patterns match whole paths, such as 'lib/*/tests/*'");
  }
}

}  // namespace envpack
