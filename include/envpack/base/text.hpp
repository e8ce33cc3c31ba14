#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace envpack {

using Strings = std::vector<std::string>;

// The non-empty pieces between any of the separator characters.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string_view without_bom(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
using Choices = std::initializer_list<std::string_view>;
bool is_any_of(std::string_view text, Choices choices);
bool starts_with_any(std::string_view text, Choices starts);
bool ends_with_any(std::string_view text, Choices endings);

// The text before and after the first separator; `before` is all of it if there is none.
std::string_view before(std::string_view text, std::string_view separator);
std::string_view after(std::string_view text, std::string_view separator);

// A name that a shell variable or a Python module could have.
bool is_identifier(std::string_view name);
std::optional<std::uint64_t> parse_number(std::string_view text);
// Compares dotted numbers: "2.9" is older than "2.17".
bool version_less(std::string_view left, std::string_view right);

// Any bytes as printable ASCII that needs no escapes inside a JSON string, and back.
std::string percent_encode(std::string_view bytes);
std::string percent_decode(std::string_view text);

std::string shell_quote(std::string_view text);
// A Python bytes literal.
std::string python_bytes(std::string_view text);
// Safe for a terminal: control characters and invalid UTF-8 become \xNN.
std::string printable(std::string_view text);

std::string human_size(std::uint64_t bytes);
// "a, b, c and 4 more".
std::string list_some(const Strings& items, std::size_t most = 5);

}  // namespace envpack
