#include "envpack/model/file_facts.hpp"

#include <algorithm>
#include <cstring>

#include "envpack/base/bytes.hpp"

namespace envpack {
namespace {

// A write within the same tick of a file system's clock would leave the ctime as it is.
constexpr std::time_t kCoarsestTick = 2;

// Half of a hash is enough to sort by, and compares in one step.
constexpr auto kOrder = [](const auto& row) {
  return std::bit_cast<std::array<std::uint64_t, 2>>(row.key)[0];
};

}  // namespace

FileFacts::FileFacts(std::time_t now) : settled_before_(now - kCoarsestTick) {}

void FileFacts::load(std::string_view saved) {
  const auto rows = without_checksum(saved).value_or("");
  known_.resize(rows.size() / sizeof(Row));
  rows.copy(reinterpret_cast<char*>(known_.data()), known_.size() * sizeof(Row));
  used_ = std::vector<std::atomic<bool>>(known_.size());
}

std::string FileFacts::save() {
  if (learned_.empty()) return {};
  // Packs with other options ask other questions, so unused facts stay until they are the most.
  const auto used =
      static_cast<std::size_t>(std::count(used_.begin(), used_.end(), true)) + learned_.size();
  for (std::size_t i = 0; i < known_.size(); ++i) {
    if (used_[i] || known_.size() < 3 * used) learned_.push_back(known_[i]);
  }
  std::ranges::sort(learned_, {}, kOrder);
  const std::string_view rows(reinterpret_cast<const char*>(learned_.data()),
                              learned_.size() * sizeof(Row));
  return with_checksum(rows);
}

std::optional<Fact> FileFacts::recall(const Content& content, std::string_view question) const {
  const auto key = known_.empty() ? std::nullopt : content.state(question, settled_before_);
  if (!key) return std::nullopt;
  const auto row = std::ranges::lower_bound(known_, kOrder(Row{*key}), {}, kOrder);
  if (row == known_.end() || row->key != *key) return std::nullopt;
  used_[static_cast<std::size_t>(row - known_.begin())].store(true, std::memory_order_relaxed);
  return row->fact;
}

void FileFacts::remember(const Content& content, std::string_view question, const Fact& fact) {
  const auto key = content.state(question, settled_before_);
  if (!key || recall(content, question)) return;
  const std::lock_guard lock(mutex_);
  learned_.push_back({*key, fact});
}

}  // namespace envpack
