#pragma once

// The fuzz targets for parsers of text.

#include <limits>
#include <stdexcept>

#include <fcntl.h>
#include "cache/seal.hpp"
#include "collect/privacy/git_ignores.hpp"
#include "collect/privacy/secrets.hpp"
#include "envpack/acquire/acquire.hpp"
#include "envpack/base/path.hpp"
#include "envpack/base/pending.hpp"
#include "envpack/encode/image_name.hpp"
#include "envpack/prefix/prefix.hpp"
#include "envpack/syntax/package_metadata.hpp"
#include "envpack/syntax/python_text.hpp"
#include "envpack/syntax/shebang.hpp"
#include "envpack/syntax/value_template.hpp"

namespace envpack::fuzz {

inline void require(bool holds) {
  if (!holds) throw std::logic_error("a fuzz target's property does not hold");
}

// What envpack keeps in its cache, and the name of an image.
inline void small_texts(std::string_view bytes) {
  is_seal_whole("/dev", bytes, std::numeric_limits<std::time_t>::max());
  FileFacts().load(with_checksum(bytes));
  if (const auto name = parse_image_name(bytes); name.is_valid())
    require(parse_image_name(name.text()).text() == name.text() &&
            shell_quote(name.text()) == name.text());
}

inline void pyvenv_cfg(std::string_view bytes) {
  for (const auto& [key, value] : parse_pyvenv_cfg(bytes)) require(!contains(key + value, "\n"));
}

inline void shebang(std::string_view bytes) {
  if (const auto parsed = parse_shebang(bytes, {"/a b", "/a\nb"})) {
    require(parsed->length <= bytes.size() && bytes[parsed->length - 1] == '\n');
  }
  require(shell_words(shell_quote(bytes)) == Strings{std::string(bytes)});
}

inline void python_text(std::string_view bytes) {
  imports_in(bytes);
  libraries_opened_in(bytes);
  folder_of_pth_line(bytes, "/e/site/a.pth");
  for (const auto path : quoted_paths_in(bytes)) require(contains(bytes, path));
  for (const auto literal : absolute_literals_in(bytes)) require(literal.front() == literal.back());
}

inline void package_metadata(std::string_view bytes) {
  distribution_named_by(bytes);
  conda_package_named_by(bytes);
  first_column(bytes);
  require(canonical_name(canonical_name(bytes)) == canonical_name(bytes));
}

// Cleaning may only take text away.
inline void secrets(std::string_view bytes) {
  is_private_name(bytes);
  holds_private_key(bytes);
  assigned_secrets(bytes);
  module_holds_secret(bytes);
  references_in(std::string(bytes));
  for (const bool is_for_conda : {false, true}) {
    require(without_url_credentials(bytes, is_for_conda).size() <= bytes.size());
    require(without_setting_credentials(bytes, is_for_conda).size() <= bytes.size());
  }
}

// A path, and after it a .gitignore file.
inline void git_ignore(std::string_view bytes) {
  const auto path = before(bytes, "\n");
  if (!is_plain_relative(path)) return;
  const auto folder = make_scratch_folder();
  File(join(folder->temporary_path(), ".gitignore"), O_WRONLY | O_CREAT, 0600)
      .write(after(bytes, "\n"));
  IgnoreFiles(folder->temporary_path()).ignores(path);
}

// A file that is moved twice must be the same as one that is moved once.
inline void prefix(std::string_view bytes) {
  const Strings spellings{"/old/env", "/old/env/link"};
  const Entry entry{.is_padded = bytes.size() % 2 == 0, .content = Content(std::string(bytes))};
  Findings findings;
  search_block(ContentReader(entry.content), 0, bytes, spellings, findings);
  if (findings.sites.empty()) return;
  const auto fixup = describe_fixup("a", entry, findings, spellings);
  const auto moved = [&](Content content, const Location& from, const Location& to) {
    const auto splices = move_prefix(ContentReader(content), fixup, spellings, from, to);
    require(splices.has_value());
    content.apply(splices.value_or(Splices()));
    return content;
  };
  require(read_all(moved(moved(entry.content, {}, "/a"), "/a", "/bb")) ==
          read_all(moved(entry.content, {}, "/bb")));
}

}  // namespace envpack::fuzz
