#include "envpack/base/hash.hpp"
#include "store.hpp"

namespace envpack {

// The first store that takes a path gets it.
constexpr std::array kStores{open_remote_store, open_stream_store, open_disk_store};

Output::Output(OutputOptions options) : options_(std::move(options)) {
  for (std::size_t i = 0; !store_; ++i) store_ = kStores.at(i)(options_);
}

Output::~Output() = default;

std::string Output::reuse_path() const {
  return options_.reuse.empty() ? store_->old_path() : options_.reuse;
}

void Output::write(std::string_view bytes) {
  store_->file().write(bytes);
  count(bytes);
}

void Output::count(std::string_view bytes) {
  size_ += bytes.size();
  if (options_.wants_sha256) sha256_.add(bytes);
}

std::string Output::sha256() {
  if (!options_.wants_sha256 || options_.codec->is_folder) return {};
  return to_hex(sha256_.finish());
}

}  // namespace envpack
