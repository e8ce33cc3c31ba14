#include <algorithm>
#include <cctype>

#include "envpack/prefix/prefix.hpp"

namespace envpack {
namespace {

// How far back the start of a longer path is sought.
constexpr std::size_t kLookBehind = 64;

bool is_name_byte(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '+' || c == '~' ||
         c >= 0x80;
}

// "/env" starts a path in "-L/env" and "file:///env", but not in "/usr/bin/env" or "${HOME}/env".
bool starts_path(std::string_view behind) {
  const auto length = static_cast<std::size_t>(
      std::find_if_not(behind.rbegin(), behind.rend(), is_name_byte) - behind.rbegin());
  if (length == 0) return !behind.ends_with('}') && !behind.ends_with(')');
  const auto word = behind.substr(behind.size() - length);
  const auto rest = behind.substr(0, behind.size() - length);
  if (rest.ends_with('/') || rest.ends_with('$') || word.ends_with('.') || word == "~")
    return false;
  // These may stand right before a path: "-L", "\n", or one length or tag byte in a binary.
  return word.starts_with('-') || rest.ends_with('\\') || length == 1 ||
         static_cast<unsigned char>(word.back()) >= 0x80;
}

// Adds the sites that start in [begin, end) of a window, which lies at `offset` in its file.
void search(std::string_view window, std::uint64_t offset, std::size_t begin, std::size_t end,
            const Strings& spellings, std::vector<PrefixSite>& sites) {
  for (std::uint32_t index = 0; index < spellings.size(); ++index) {
    const auto& spelling = spellings[index];
    // find() skips from "/" to "/" with memchr, which on real files is faster than memmem.
    for (auto at = window.find(spelling, begin); at < end; at = window.find(spelling, at + 1)) {
      const auto next = at + spelling.size();
      const auto behind = std::min(at, kLookBehind);
      if ((next == window.size() || !is_name_byte(static_cast<unsigned char>(window[next]))) &&
          starts_path(window.substr(at - behind, behind))) {
        sites.push_back({offset + at, index});
      }
    }
  }
}

// Sorts the sites and removes overlaps. Where two spellings start together, the longer one stays.
void tidy(std::vector<PrefixSite>& sites, const Strings& spellings) {
  const auto end_of = [&](const PrefixSite& site) {
    return site.offset + spellings[site.spelling].size();
  };
  std::ranges::sort(sites, [&](const PrefixSite& a, const PrefixSite& b) {
    return a.offset != b.offset ? a.offset < b.offset : end_of(a) > end_of(b);
  });
  std::uint64_t end = 0;
  std::erase_if(sites, [&](const PrefixSite& site) {
    if (site.offset < end) return true;
    end = end_of(site);
    return false;
  });
}

// The path that starts `text`, without its first slash.
std::string_view rest_of_path(std::string_view text) {
  const auto* end = std::find_if_not(text.begin(), text.end(), [](char c) {
    return c == '/' || is_name_byte(static_cast<unsigned char>(c));
  });
  return {std::find_if(text.begin(), end, [](char c) { return c != '/'; }), end};
}

// conda builds with a placeholder of this length, and pads what is shorter with NULs.
constexpr std::uint64_t kPlaceholder = 255;

// The padding is there if the longest prefix that conda allows could be written into the file.
bool has_padding(const Entry& entry, Fixup fixup, const Strings& spellings) {
  fixup.kind = FixupKind::padded;
  fixup.limit = kPlaceholder;
  return move_prefix(ContentReader(entry.content), fixup, spellings, {},
                     std::string(kPlaceholder, '/'))
      .has_value();
}

}  // namespace

void Findings::add(const Findings& more) {
  sites.insert(sites.end(), more.sites.begin(), more.sites.end());
  is_binary = is_binary || more.is_binary;
}

void search_block(const ContentReader& reader, std::uint64_t offset, std::string_view block,
                  const Strings& spellings, Findings& findings) {
  if (spellings.empty()) return;
  const auto margin = std::ranges::max(spellings, {}, &std::string::size).size() + 1;
  const bool is_last = offset + block.size() == reader.size();
  if (offset > 0) {
    const auto start = offset - margin - kLookBehind;
    const auto edge = reader.read(start, 2 * (margin + kLookBehind));
    search(edge, start, kLookBehind, std::min(edge.size(), margin + 2 * kLookBehind), spellings,
           findings.sites);
  }
  search(block, offset, offset > 0 ? kLookBehind : 0, block.size() - (is_last ? 0 : margin),
         spellings, findings.sites);
  if (!findings.sites.empty() || block.size() != reader.size()) {
    findings.is_binary = findings.is_binary || block.find('\0') != std::string_view::npos;
  }
}

Fixup describe_fixup(std::string path, const Entry& entry, Findings findings,
                     const Strings& spellings, const PrefixJudge& judge) {
  tidy(findings.sites, spellings);
  Fixup fixup{std::move(path), FixupKind::text, 0, std::move(findings.sites)};
  if (findings.is_binary && entry.is_padded) {
    // Padding shows which strings conda wrote the prefix into.
    Fixup padded{fixup.path, FixupKind::padded, kPlaceholder, fixup.sites};
    if (has_padding(entry, padded, spellings)) return padded;
    std::erase_if(padded.sites, [&](const PrefixSite& site) {
      return !has_padding(entry, {.sites = {site}}, spellings);
    });
    if (!padded.sites.empty() && has_padding(entry, padded, spellings)) return padded;
  }
  if (judge) {
    const auto is_ours = judge(fixup.path, entry);
    const ContentReader reader(entry.content);
    std::erase_if(fixup.sites, [&](const PrefixSite& site) {
      const auto& spelling = spellings[site.spelling];
      return !is_ours(spelling, rest_of_path(reader.read(site.offset + spelling.size(), 512)));
    });
  }
  if (!findings.is_binary || fixup.sites.empty()) return fixup;
  // Other binary formats may have checksums, so their limit stays 0.
  fixup.kind = FixupKind::fixed;
  if (entry.is_elf) {
    fixup.limit = spellings[fixup.sites[0].spelling].size();
    for (const auto& site : fixup.sites)
      fixup.limit = std::min(fixup.limit, spellings[site.spelling].size());
  }
  return fixup;
}

std::string replace_prefixes(std::string_view text, const Strings& spellings,
                             std::string_view replacement, const IsOurs& is_ours) {
  std::vector<PrefixSite> sites;
  search(text, 0, 0, text.size(), spellings, sites);
  tidy(sites, spellings);
  std::string result;
  std::size_t done = 0;
  for (const auto& site : sites) {
    const auto& spelling = spellings[site.spelling];
    if (is_ours && !is_ours(spelling, rest_of_path(text.substr(site.offset + spelling.size()))))
      continue;
    result.append(text.substr(done, site.offset - done)).append(replacement);
    done = site.offset + spelling.size();
  }
  return result.append(text.substr(done));
}

}  // namespace envpack
