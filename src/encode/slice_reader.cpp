#include "slice_reader.hpp"

#include <algorithm>

#include "envpack/base/bytes.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/manifest/codec.hpp"

namespace envpack {

SliceReader::SliceReader(const Tree& tree, Strings spellings, FileFacts& facts)
    : tree_(tree), facts_(facts), spellings_(std::move(spellings)), hashes_(tree.size()) {
  for (const auto& spelling : spellings_) question_ += spelling + '\0';
  question_ = bytes_of(hash_bytes(question_));
}

std::string SliceReader::question_for(const Slice& slice, std::uint64_t offset) const {
  return bytes_of(slice.offset + offset) + (is_searched(slice.path()) ? question_ : "");
}

Digest SliceReader::hash(const Slice& slice, Buffer& scratch) {
  if (!slice.entry().is_file()) return {};
  std::vector<Digest> blocks;
  Findings findings;
  for (std::uint64_t done = 0; done < slice.size; done += kHashBlock) {
    const auto fact = facts_.recall(slice.entry().content, question_for(slice, done));
    if (!fact) {
      scratch.clear();
      return read(slice, scratch.extend(slice.size));
    }
    blocks.push_back(fact->bytes);
    findings.is_binary = fact->flag != 0;
  }
  return record(slice, blocks, findings);
}

Digest SliceReader::read(const Slice& slice, std::span<char> buffer) {
  if (!slice.entry().is_file()) return {};
  const ContentReader reader(slice.entry().content);
  std::vector<Digest> blocks;
  Findings findings;
  for (std::size_t done = 0; done < buffer.size(); done += kHashBlock) {
    const auto block = buffer.subspan(done, std::min(kHashBlock, buffer.size() - done));
    reader.read(slice.offset + done, block);
    const std::string_view bytes(block.data(), block.size());
    blocks.push_back(hash_bytes(bytes));
    if (is_searched(slice.path()))
      search_block(reader, slice.offset + done, bytes, spellings_, findings);
  }
  reader.check_unchanged(slice.entry().is_listed || slice.entry().origin == Origin::base);

  for (std::size_t i = 0; findings.sites.empty() && i < blocks.size(); ++i)
    facts_.remember(slice.entry().content, question_for(slice, i * kHashBlock),
                    {blocks[i], findings.is_binary ? 1U : 0U});
  return record(slice, blocks, findings);
}

Digest SliceReader::record(const Slice& slice, const std::vector<Digest>& blocks,
                           const Findings& findings) {
  const auto hash = hash_of_blocks(blocks);
  if (slice.is_first() && slice.is_last() && findings.sites.empty())
    return hashes_[slice.member] = hash;
  const std::lock_guard lock(mutex_);
  auto& details = details_[slice.member];
  details.item = slice.item;
  details.blocks.resize((slice.entry().size() + kHashBlock - 1) / kHashBlock);
  std::ranges::copy(blocks, &details.blocks[slice.offset / kHashBlock]);
  details.findings[slice.offset] = findings;
  details.has_sites = details.has_sites || !findings.sites.empty();
  return hash;
}

void SliceReader::complete(Manifest& manifest, const PrefixJudge& judge, unsigned threads) {
  std::vector<Details*> holders;
  for (auto& [member, details] : details_) {
    hashes_[member] = hash_of_blocks(details.blocks);
    if (details.has_sites) holders.push_back(&details);
  }
  std::vector<Fixup> fixups(holders.size());
  parallel_for(holders.size(), threads, [&](std::size_t i, unsigned) {
    const auto& [path, entry] = *holders[i]->item;
    Findings findings;
    for (const auto& [offset, part] : holders[i]->findings) findings.add(part);
    fixups[i] = describe_fixup(path, entry, std::move(findings), spellings_, judge);
  });
  std::erase_if(fixups, [](const Fixup& fixup) { return fixup.sites.empty(); });

  manifest.records.reserve(tree_.size());
  auto hash = hashes_.begin();
  for (const auto& [path, entry] : tree_) {
    Record record{path, entry.type, entry.mode, entry.package, entry.size(), *hash++, entry.link};
    if (!is_unlisted(path)) manifest.records.push_back(std::move(record));
    // The stub replaces files, which parts hard links, so every name needs a fixup of its own.
    if (entry.type != EntryType::hardlink) continue;
    const auto shared = std::ranges::lower_bound(fixups, entry.link, {}, &Fixup::path);
    if (shared != fixups.end() && shared->path == entry.link)
      manifest.fixups.emplace_back(*shared).path = path;
  }
  std::ranges::move(fixups, std::back_inserter(manifest.fixups));
  std::ranges::sort(manifest.fixups, {}, &Fixup::path);
}

}  // namespace envpack
