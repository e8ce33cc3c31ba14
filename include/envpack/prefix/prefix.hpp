#pragma once

// Finding and replacing the prefix. The packer and the stub share this code.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <functional>
#include "envpack/model/content.hpp"
#include "envpack/model/manifest.hpp"

namespace envpack {

// Where part of a file spells the prefix, and whether that part has a NUL, which makes it a binary.
struct Findings {
  std::vector<PrefixSite> sites;
  bool is_binary = false;

  void add(const Findings& more);
};

// Searches one block of a file for the prefix. A path may cross from one block into the next, so
// the bytes around a block's start are read through `reader`. That is why every block but the last
// must be longer than 8 KiB. Blocks may come in any order.
void search_block(const ContentReader& reader, std::uint64_t offset, std::string_view block,
                  const Strings& spellings, Findings& findings);

// Bytecode is not searched, because Python corrects the paths in it as it imports it.
inline bool is_searched(std::string_view path) {
  return !path.ends_with(".pyc");
}

// Given the prefix as it is spelled and the rest of a path that starts with it, whether that path
// is the environment's. In an environment at /app, "/app/rest/builds" is just some text.
using IsOurs = std::function<bool(const std::string& spelling, std::string_view rest)>;
// Gives that test for one file.
using PrefixJudge = std::function<IsOurs(const std::string& path, const Entry& entry)>;

// How a file with these findings can be rewritten. It may turn out to have no sites.
Fixup describe_fixup(std::string path, const Entry& entry, Findings findings,
                     const Strings& spellings, const PrefixJudge& judge = {});

// The prefix that a file holds now. It has no value while the file is still as it was packed.
using Location = std::optional<std::string>;

// Text has room for any prefix, but a binary only up to its limit.
bool fits(const Fixup& fixup, std::string_view prefix);
// Throws if one of conda's binaries has no room for the prefix. Other binaries just keep the old
// one.
void check_fits(const Fixup& fixup, std::string_view prefix);

std::string no_room_warning(const Strings& skipped_paths);

// The edits that replace the prefix `from` with `to`, or nothing if the file does not hold `from`.
// The positions come from the manifest and not from a new search, so moving a tree several times
// gives the same bytes as moving it once.
std::optional<Splices> move_prefix(const ContentReader& reader, const Fixup& fixup,
                                   const Strings& spellings, const Location& from,
                                   const Location& to);

std::string replace_prefixes(std::string_view text, const Strings& spellings,
                             std::string_view replacement, const IsOurs& is_ours = {});

}  // namespace envpack
