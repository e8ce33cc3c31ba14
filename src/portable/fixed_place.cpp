#include <mutex>

#include "envpack/base/parallel.hpp"
#include "steps.hpp"

namespace envpack {

// Rewriting changes sizes, which the headers need first, so this cannot wait for the encoder's
// search.
void rewrite_for_destination(Inventory& inventory, const Strings& spellings,
                             const std::string& destination, const Context& context,
                             const std::function<bool(const Entry&)>& may_hold_it) {
  auto files = inventory.tree.select([&](const auto& item) {
    return item.second.is_file() && is_searched(item.first) &&
           (!may_hold_it || may_hold_it(item.second));
  });
  std::string lacks_prefix = "holds none of";
  for (const auto& spelling : spellings) lacks_prefix += '\0' + spelling;
  std::set<std::string> skipped;
  std::mutex mutex;
  parallel_each(files, context.threads, [&](Tree::Item* item) {
    auto& entry = item->second;
    if (context.facts.recall(entry.content, lacks_prefix)) return;
    const ContentReader reader(entry.content);
    Findings findings;
    std::uint64_t offset = 0;
    reader.stream([&](std::string_view block) {
      search_block(reader, offset, block, spellings, findings);
      offset += block.size();
    });
    reader.check_unchanged();
    if (findings.sites.empty()) return context.facts.remember(entry.content, lacks_prefix, {});
    const auto fixup =
        describe_fixup(item->first, entry, std::move(findings), spellings, judge_for(inventory));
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
  if (!skipped.empty()) context.reporter.warn(no_room_warning({skipped.begin(), skipped.end()}));
}

}  // namespace envpack
