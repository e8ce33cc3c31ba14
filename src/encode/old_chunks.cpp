#include "old_chunks.hpp"

#include "envpack/base/error.hpp"

namespace envpack {

OldChunks::OldChunks(const std::string& path, const Digest& engine) {
  if (!is_file(path)) return;
  try {
    File file(path);
    const auto locator = ChunkedGzip::find_locator(file);
    if (locator && locator->engine == engine) archive_.emplace(std::move(file), *locator);
  } catch (const Error&) {
    return;
  }
  for (std::size_t i = 0; archive_ && i + 1 < archive_->rows().size(); ++i)
    by_key_[archive_->rows()[i].key] = i;
}

std::optional<ChunkRow> OldChunks::fetch(const Digest& key, Buffer& packed) const {
  const auto found = by_key_.find(key);
  if (!archive_ || found == by_key_.end()) return std::nullopt;
  try {
    if (archive_->read_packed(found->second, packed)) return archive_->rows()[found->second];
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace envpack
