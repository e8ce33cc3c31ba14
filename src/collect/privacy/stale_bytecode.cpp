#include "cleaning.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/syntax/pyc.hpp"

namespace envpack {
namespace {

bool is_stale(const Tree& tree, const Tree::Item& item, FileFacts& facts) {
  const auto& [path, entry] = item;
  const bool is_cached = name_of(parent_of(path)) == "__pycache__";
  const auto* source =
      tree.follow(is_cached ? source_of_bytecode(path) : path.substr(0, path.size() - 1));
  if (source == nullptr || !source->is_file()) {
    // Outside __pycache__, bytecode that has no source on disk is a module in its own right.
    const auto& on_disk = entry.content.source();
    return is_cached || exists(on_disk.substr(0, on_disk.size() - 1));
  }
  const auto header = read_pyc_header(entry.content, facts);
  if (!header.is_known()) return !entry.is_listed;
  const auto& text = source->content;
  if (!header.is_hash_based())
    return header.check != timestamp_header(header.magic, text.source_mtime(), text.size()).check;
  const auto read = [&] {
    return Fact{.flag = checked_hash_header(header.magic, read_all(text)).check};
  };
  return header.check !=
         facts.answer(text, "source hash " + std::to_string(header.magic), read).flag;
}

}  // namespace

void withhold_stale_bytecode(Survey& survey) {
  auto files = survey.tree.select([](const auto& item) {
    return item.second.is_file() && ends_with_any(item.first, {".pyc", ".pyo"});
  });
  parallel_each(files, survey.threads, [&](Tree::Item*& item) {
    if (!is_stale(survey.tree, *item, survey.facts) ||
        survey.filter.puts_back(item->first, name_of(item->first), true))
      item = nullptr;
  });
  std::vector<LeftOut> stale;
  for (const auto* item : files) {
    if (item != nullptr) stale.push_back({item->first, std::string(withheld::kBytecode)});
  }
  survey.leave_out_all(stale);
}

}  // namespace envpack
