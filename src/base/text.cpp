#include "envpack/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>

namespace envpack {
namespace {

// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  if (byte(0) < 0xc2 || byte(0) > 0xf4) return 0;
  const std::size_t length = byte(0) < 0xe0 ? 2 : byte(0) < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  const bool is_c1_control = byte(0) == 0xc2 && byte(1) < 0xa0;
  return is_c1_control ? 0 : length;
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto found = separators.size() == 1 ? text.find(separators[0])  // memchr is faster
                                              : text.find_first_of(separators);
    const auto end = std::min(found, text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

bool is_any_of(std::string_view text, Choices choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool starts_with_any(std::string_view text, Choices starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool ends_with_any(std::string_view text, Choices endings) {
  return std::ranges::any_of(endings, [&](auto ending) { return text.ends_with(ending); });
}

std::string_view before(std::string_view text, std::string_view separator) {
  return text.substr(0, text.find(separator));
}

std::string_view after(std::string_view text, std::string_view separator) {
  const auto at = text.find(separator);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + separator.size());
}

bool is_identifier(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(
             name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; });
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool version_less(std::string_view left, std::string_view right) {
  return strverscmp(std::string(left).c_str(), std::string(right).c_str()) < 0;
}

std::string percent_encode(std::string_view bytes) {
  std::string text;
  while (true) {
    const auto* special = std::ranges::find_if(bytes, [](unsigned char c) {
      return c < 0x20 || c > 0x7e || c == '%' || c == '"' || c == '\\';
    });
    text.append(bytes.begin(), special);
    if (special == bytes.end()) return text;
    text += fmt::format("%{:02X}", static_cast<unsigned char>(*special));
    bytes = {special + 1, bytes.end()};
  }
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    const auto digits = text.substr(at + 1, 2);
    unsigned char value = 0;
    const bool valid = digits.size() == 2 &&
                       std::from_chars(digits.begin(), digits.end(), value, 16).ptr == digits.end();
    bytes.append(text.substr(0, at)).push_back(valid ? static_cast<char>(value) : '%');
    text.remove_prefix(at + (valid ? 3 : 1));
  }
  return bytes.append(text);
}

std::string shell_quote(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("_-./:@%+,", std::string(1, static_cast<char>(c)));
  });
  return plain ? std::string(text) : "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string python_bytes(std::string_view text) {
  return "b\"" + replace_all(percent_encode(text), "%", "\\x") + '"';
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto length = printable_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string human_size(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double value = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGT";
  for (; value >= 1000 && units.size() > 1; units.remove_prefix(1)) value /= 1000;
  return fmt::format("{:.1f} {}B", value, units[0]);
}

std::string list_some(const Strings& items, std::size_t most) {
  const auto shown = static_cast<std::ptrdiff_t>(std::min(items.size(), most));
  auto text = fmt::format("{}", fmt::join(items.begin(), items.begin() + shown, ", "));
  if (items.size() > most) text += fmt::format(" and {} more", items.size() - most);
  return text;
}

}  // namespace envpack
