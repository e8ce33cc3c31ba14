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

// What a search has found in part of a file.
struct Findings {
  std::vector<PrefixSite> sites;
  bool is_binary = false;

  void add(const Findings& more);
};

// Searches one block of a file. Blocks may come in any order, and all but the last must be longer
// than 8 KiB; `reader` supplies the bytes around their edges.
void search_block(const ContentReader& reader, std::uint64_t offset, std::string_view block,
                  const Strings& spellings, Findings& findings);

// Whether a file's prefixes matter. Python corrects the paths in bytecode as it imports it.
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

// The prefix that a file holds. Nothing stands for the spellings that it was packed with.
using Location = std::optional<std::string>;

// Whether a file can hold this prefix.
bool fits(const Fixup& fixup, std::string_view prefix);
// Throws if a file that must be rewritten cannot hold the prefix. A `fixed` one is only skipped.
void check_fits(const Fixup& fixup, std::string_view prefix);

std::string no_room_warning(const Strings& skipped_paths);

// The edits that take a file from one location to another. Positions come from the manifest, so
// any number of moves ends where one would have. Nothing if the file is not at `from`.
std::optional<Splices> move_prefix(const ContentReader& reader, const Fixup& fixup,
                                   const Strings& spellings, const Location& from,
                                   const Location& to);

std::string replace_prefixes(std::string_view text, const Strings& spellings,
                             std::string_view replacement, const IsOurs& is_ours = {});

}  // namespace envpack
