#include "envpack/syntax/value_template.hpp"

#include <algorithm>
#include <cctype>

namespace envpack {

ValueTemplate reference_to(std::string_view name) {
  return '\0' + std::string(name) + '\0';
}

std::string render(const ValueTemplate& value, const Render& text, const Render& name) {
  std::string result;
  bool is_text = true;
  for (std::size_t start = 0; start <= value.size(); is_text = !is_text) {
    const auto end = std::min(value.find('\0', start), value.size());
    result += (is_text ? text : name)(std::string_view(value).substr(start, end - start));
    start = end + 1;
  }
  return result;
}

std::string texts_of(const ValueTemplate& value, std::string_view filler) {
  return render(
      value, [](auto text) { return std::string(text); },
      [&](auto) { return std::string(filler); });
}

Strings references_in(const ValueTemplate& value) {
  const auto names = render(
      value, [](auto) { return " "; }, [](auto name) { return std::string(name); });
  const auto views = split(names, " ");
  return {views.begin(), views.end()};
}

Strings words_in(std::string_view text) {
  auto spaced = lowercase(text);
  std::ranges::replace_if(
      spaced,
      [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '_' && c != '-'; },
      ' ');
  Strings words;
  // A hyphen before a word belongs to an option, or to ${NAME:-default}.
  for (const auto word : split(spaced, " ")) {
    if (const auto start = word.find_first_not_of("-_"); start != std::string_view::npos)
      words.emplace_back(word.substr(start, word.find_last_not_of("-_") + 1 - start));
  }
  return words;
}

}  // namespace envpack
