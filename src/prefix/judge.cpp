#include "envpack/prefix/judge.hpp"

#include <algorithm>

#include "envpack/base/path.hpp"
#include "envpack/model/published_hash.hpp"

namespace envpack {
namespace {

// /app and /opt/conda are also the start of routes, examples and other machines' paths.
int depth_of(const std::string& spelling) {
  return static_cast<int>(std::ranges::count(spelling, '/'));
}

bool names_entry(const Tree& tree, std::string_view rest) {
  return !rest.empty() && tree.follow(normalize(rest)) != nullptr;
}

// A program may name a file that it has yet to make, but only in the usual folders.
bool may_name_entry(const Tree& tree, std::string_view rest) {
  const auto top = before(rest, "/");
  return top.empty() || tree.has(top) ||
         is_any_of(top, {"etc", "var", "share", "lib", "libexec", "include", "man"});
}

class Judge {
 public:
  Judge(const Tree& tree, const std::vector<Package>& packages, const Strings& spellings)
      : tree_(tree), packages_(packages), spellings_(spellings) {}

  IsOurs operator()(const std::string& path, const Entry& entry) const {
    const bool is_common =
        std::ranges::any_of(spellings_, [](const auto& s) { return depth_of(s) <= 3; });
    // Nobody else's file spells a long prefix by chance, so its hash need not be looked up.
    const bool is_published = is_common && entry.is_listed && !entry.content.source().empty() &&
                              is_as_published(path, entry);
    const bool is_built_here = is_published && was_built_here(entry);
    const bool is_code = entry.origin == Origin::project ||
                         (path.ends_with(".py") && !entry.is_padded && !entry.is_script);
    return [=, &tree = tree_](const std::string& spelling, std::string_view rest) {
      const int depth = depth_of(spelling);
      if (depth > 3) return true;
      if (is_published)
        return is_built_here && (depth > 2 || (names_entry(tree, rest) && contains(rest, "/")));
      if (is_code && depth == 1) return names_entry(tree, rest);
      return as_written_here(tree)(spelling, rest);
    };
  }

 private:
  // An installer records the hashes of the files that it writes itself too, outside the packages.
  bool is_as_published(const std::string& path, const Entry& entry) const {
    const auto& package = packages_[static_cast<std::size_t>(entry.package)];
    if (entry.is_script && parent_of(path) == "bin" && package.source != "conda") return false;
    return has_published_hash(tree_, package, entry.content);
  }

  // A wheel that was built from source on this machine may have the real prefix compiled in.
  bool was_built_here(const Entry& entry) const {
    const auto& folder = packages_[static_cast<std::size_t>(entry.package)].metadata;
    const auto origin = tree_.text_at(folder + "/direct_url.json");
    return contains(tree_.text_at(folder + "/WHEEL"), "-linux_") || contains(origin, "dir_info") ||
           contains(origin, "vcs_info");
  }

  const Tree& tree_;
  const std::vector<Package>& packages_;
  const Strings& spellings_;
};

}  // namespace

PrefixJudge make_prefix_judge(const Tree& tree, const std::vector<Package>& packages,
                              const Strings& spellings) {
  return Judge(tree, packages, spellings);
}

IsOurs as_written_here(const Tree& tree) {
  return [&tree](const std::string& spelling, std::string_view rest) {
    return depth_of(spelling) > 1 || may_name_entry(tree, rest);
  };
}

}  // namespace envpack
