#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "privacy/privacy.hpp"
#include "resolve/resolve.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

struct Link {
  std::string path;
  std::string source{};  // the link itself, on disk
  std::string target{};  // what its text names on disk
};

bool holds(const Tree& tree, const std::optional<std::string>& path) {
  return path && (path->empty() || tree.has(*path));
}

class LinkResolver {
 public:
  LinkResolver(Survey& survey) : survey_(survey) {}

  // Copied folders bring links of their own, so this goes in rounds. Links within the tree are
  // checked last, since they may lead through a link that becomes a copy.
  void run() {
    std::vector<Link> inner;
    while (true) {
      auto links = take_new_links();
      if (links.empty() && inner.empty()) break;
      for (auto& link : links) {
        if (const auto target = survey_.locate(link.target)) {
          point(link, *target);
          inner.push_back(std::move(link));
        } else {
          bring_in(link);
        }
      }
      if (!links.empty()) continue;
      for (const auto& link : std::exchange(inner, {})) {
        if (!holds(survey_.tree, survey_.tree.resolve(link.path))) bring_in(link);
      }
    }
    for (const auto* item :
         survey_.tree.select([](const auto& i) { return i.second.type == EntryType::special; })) {
      drop(item->first, "a FIFO, socket or device");
    }
    report();
  }

 private:
  // A link's source is cleared when it is taken, so those that still have one are new.
  std::vector<Link> take_new_links() {
    const auto items = survey_.tree.select([](const Tree::Item& item) {
      return item.second.type == EntryType::symlink && !item.second.content.source().empty();
    });
    std::vector<Link> links(items.size());
    parallel_for(items.size(), survey_.threads, [&](std::size_t i, unsigned) {
      auto& [path, entry] = *items[i];
      const auto source = std::exchange(entry.content, {}).source();
      const auto written = join(parent_of(source), entry.link);
      links[i] = {path, source, normalize(written)};
      // After a link, ".." leads to the parent of the link's target, so the text alone misleads.
      const auto real = contains(entry.link, "/..") ? real_path(source) : std::nullopt;
      if (real && real_path(links[i].target) != real) links[i].target = *real;
    });
    return links;
  }

  void point(const Link& link, const std::string& target) {
    auto& text = survey_.tree.find(link.path)->link;
    const auto folder = parent_of(link.path);
    if (normalize(join(folder, text)) != target) text = relative_path(folder, target);
  }

  void bring_in(const Link& link) {
    const auto real = real_path(link.source);
    if (!real) return drop(link.path, "a link that leads nowhere");
    if (survey_.off_limits.contains(*real)) return drop(link.path, "a link to the output");
    if (const auto known = survey_.copy_of(*real); known && known != link.path) {
      return point(link, *known);
    }
    if (below(*real, survey_.environment.prefix)) {
      survey_.problems.emplace(link.path,
                               Error(join(survey_.environment.prefix, link.path),
                                     "is a link to " + *real + ", which contains the environment",
                                     "remove the link, or leave it out with --exclude"));
      return;
    }
    copy_target(link.path, *real);
    // The note names only the links in the user's own environment.
    if (exists(join(survey_.environment.prefix, link.path))) copied_.push_back(link.path);
  }

  void copy_target(const std::string& path, const std::string& target) {
    const auto link = *survey_.tree.find(path);
    if (link.origin == Origin::base) return add_copy(survey_, target, path, Origin::base);
    // A project's ignore rules also hold for what its own links lead to, but a link from the
    // environment names its folder on purpose.
    if (is_folder(target) &&
        (link.origin != Origin::project || survey_.project_of(target) == nullptr))
      survey_.projects.emplace(target, false);
    add_copy(survey_, target, path, Origin::project, skip_private_folders(survey_, target, path));
    if (link.package != kNoPackage) survey_.set_owner(path, link.package);
  }

  void drop(const std::string& path, const std::string& reason) {
    dropped_.push_back(fmt::format("{} ({})", path, reason));
    survey_.leave_out(path, reason);
  }

  void report() const {
    if (!copied_.empty()) {
      survey_.reporter.note(
          fmt::format("copied in the targets of {} links that leave the environment: {}",
                      copied_.size(), list_some(copied_, 3)));
    }
    if (!dropped_.empty()) survey_.reporter.warn("left out " + list_some(dropped_));
  }

  Survey& survey_;
  Strings copied_;
  Strings dropped_;
};

}  // namespace

void resolve_links(Survey& survey) {
  LinkResolver(survey).run();
}

void prune_links(Survey& survey) {
  const auto broken = survey.tree.select([&](const Tree::Item& item) {
    if (item.second.type != EntryType::symlink) return false;
    // A link that leaves the tree by now is the one to the executors' Python.
    const auto target = survey.tree.resolve(item.first);
    return target && !holds(survey.tree, target);
  });
  for (const auto* item : broken) survey.leave_out(item->first, "its target is left out");
}

}  // namespace envpack
