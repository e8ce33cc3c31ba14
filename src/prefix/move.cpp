#include <fmt/format.h>

#include "envpack/base/error.hpp"
#include "envpack/prefix/prefix.hpp"

namespace envpack {
namespace {

constexpr std::uint64_t kLongestString = 1 << 20;

class Move {
 public:
  Move(const ContentReader& reader, const Fixup& fixup, const Strings& spellings,
       const Location& from, const Location& to)
      : reader_(reader), fixup_(fixup), spellings_(spellings), from_(from), to_(to) {}

  // In text, each replacement shifts all that follows. In a fixed binary it keeps its length.
  std::optional<Splices> in_place() const {
    Splices splices;
    std::uint64_t shift = 0;  // wraps around when negative
    for (const auto& site : fixup_.sites) {
      const auto old = held(site, from_);
      if (reader_.read(site.offset + shift, old.size()) != old) return std::nullopt;
      splices.push_back({site.offset + shift, old.size(), held(site, to_)});
      shift += old.size() - spellings_[site.spelling].size();
    }
    return splices;
  }

  // Each C string keeps its start. A longer one uses up the NULs after it, and a shorter one adds
  // some.
  std::optional<Splices> in_strings() const {
    Splices splices;
    for (auto site = fixup_.sites.begin(); site != fixup_.sites.end();) {
      const auto start = site->offset;
      const auto old = reader_.read_c_string(start, kLongestString).value_or("");
      if (old.empty() ||
          (!splices.empty() && start < splices.back().offset + splices.back().length))
        return {};
      std::string updated;
      std::uint64_t done = 0;
      for (std::uint64_t shift = 0; site != fixup_.sites.end(); ++site) {
        const auto at = site->offset - start + shift;
        if (at >= old.size()) break;
        const auto prefix = held(*site, from_);
        if (old.compare(at, prefix.size(), prefix) != 0) return std::nullopt;
        updated += old.substr(done, at - done) + held(*site, to_);
        done = at + prefix.size();
        shift += prefix.size() - spellings_[site->spelling].size();
      }
      updated += old.substr(done);
      updated.resize(std::max(updated.size(), old.size()));
      const auto room = updated.size() - old.size() + 1;
      if (reader_.read(start + old.size(), room) != std::string(room, '\0')) return std::nullopt;
      splices.push_back({start, updated.size(), std::move(updated)});
    }
    return splices;
  }

 private:
  // The bytes that stand for the prefix at a site when the file is at a location.
  std::string held(const PrefixSite& site, const Location& location) const {
    const auto& original = spellings_[site.spelling];
    if (!location || !fits(fixup_, *location)) return original;
    auto prefix = *location;
    if (fixup_.kind == FixupKind::fixed) prefix.resize(original.size(), '/');
    return prefix;
  }

  const ContentReader& reader_;
  const Fixup& fixup_;
  const Strings& spellings_;
  const Location& from_;
  const Location& to_;
};

}  // namespace

bool fits(const Fixup& fixup, std::string_view prefix) {
  return fixup.kind == FixupKind::text || prefix.size() <= fixup.limit;
}

void check_fits(const Fixup& fixup, std::string_view prefix) {
  if (fixup.kind == FixupKind::fixed || fits(fixup, prefix)) return;
  throw Error(fixup.path,
              fmt::format("has room for a prefix of {} bytes, and the destination has {}",
                          fixup.limit, prefix.size()),
              "put the environment at a shorter path");
}

std::string no_room_warning(const Strings& skipped_paths) {
  return "these binaries have no room for the new path, and still name the old folder: " +
         list_some(skipped_paths);
}

std::optional<Splices> move_prefix(const ContentReader& reader, const Fixup& fixup,
                                   const Strings& spellings, const Location& from,
                                   const Location& to) {
  const Move move(reader, fixup, spellings, from, to);
  return fixup.kind == FixupKind::padded ? move.in_strings() : move.in_place();
}

}  // namespace envpack
