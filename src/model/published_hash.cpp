#include "envpack/model/published_hash.hpp"

#include <nettle/base64.h>

#include "envpack/base/text.hpp"

namespace envpack {
namespace {

// As a RECORD file spells it.
std::string url_base64(const Sha256::Result& digest) {
  std::string text(BASE64_ENCODE_RAW_LENGTH(digest.size()), '\0');
  base64_encode_raw(text.data(), digest.size(), digest.data());
  return replace_all(replace_all(before(text, "="), "+", "-"), "/", "_");
}

}  // namespace

bool has_published_hash(const Tree& tree, const Package& package, const Content& content,
                        const std::string& name) {
  const auto digest =
      sha256_of(content.is_source_unedited() ? content : Content::of_file(content.source()));
  if (package.source != "conda") {
    const auto record = tree.text_at(package.metadata + "/RECORD");
    const auto field = ",sha256=" + url_base64(digest);
    return contains(record, name + field) || contains(record, name + '"' + field);
  }
  const auto record = tree.text_at(package.metadata);
  const auto hex = to_hex(digest);
  for (auto at = record.find(hex); at != std::string::npos; at = record.find(hex, at + 1)) {
    const auto start = std::string_view(record).substr(0, record.rfind(':', at));
    if (start.ends_with("\"sha256\"") && contains(start.substr(start.rfind('{') + 1), name + '"'))
      return true;
  }
  return false;
}

}  // namespace envpack
