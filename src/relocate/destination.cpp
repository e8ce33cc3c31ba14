#include <mutex>

#include "envpack/base/parallel.hpp"
#include "envpack/relocate/relocate.hpp"
#include "envpack/scan/prefix_judge.hpp"

namespace envpack {

// A member's header holds its size, so this search must come before the writer's own.
void rewrite_for_destination(Plan& plan, const std::string& destination) {
  const auto& spellings = plan.environment.spellings;
  auto files = plan.tree.select(
      [](const auto& item) { return item.second.is_file() && is_searched(item.first); });
  std::set<std::string> skipped;
  std::mutex mutex;
  parallel_each(files, plan.threads, [&](Tree::Item* item) {
    auto& entry = item->second;
    const ContentReader reader(entry.content);
    Findings findings;
    std::uint64_t offset = 0;
    reader.stream([&](std::string_view block) {
      search_block(reader, offset, block, spellings, findings);
      offset += block.size();
    });
    if (findings.sites.empty()) return;
    const auto fixup =
        describe_fixup(item->first, entry, std::move(findings), spellings, make_prefix_judge(plan));
    if (fixup.sites.empty()) return;
    check_fits(fixup, destination);
    if (fits(fixup, destination)) {
      entry.content.apply(
          move_prefix(reader, fixup, spellings, {}, destination).value_or(Splices()));
    } else {
      const std::lock_guard lock(mutex);
      skipped.insert(item->first);
    }
  });
  if (!skipped.empty()) plan.reporter.warn(no_room_warning({skipped.begin(), skipped.end()}));
}

}  // namespace envpack
