#pragma once

#include <span>

#include "envpack/arrange/product.hpp"
#include "envpack/encode/output.hpp"

namespace envpack {

// What --format names: a product, written with a codec.
struct Format {
  std::string_view names;  // separated by spaces; each is a suffix too
  const Codec* codec;
  const Product* product = &kArchive;
  bool spark_unpacks = false;
  std::string_view spark_caveat{};
  std::string_view suffix{};  // where that differs from the names

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

std::span<const Format> all_formats();
// Null if there is none. Letter case does not matter.
const Format* format_named(std::string_view name);
const Format* format_of_path(std::string_view path);

}  // namespace envpack
