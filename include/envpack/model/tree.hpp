#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "envpack/model/content.hpp"
#include "envpack/model/layout.hpp"

namespace envpack {

enum class EntryType : std::uint8_t { file, folder, symlink, hardlink, special };

constexpr int kNoPackage = -1;

// Where an entry comes from. That decides which tests for private things it must pass.
enum class Origin : std::uint8_t {
  environment,  // also what a build backend has made or named
  base,         // the base interpreter or the host, neither of which is the user's
  envpack,      // made while packing
  project,      // a folder of the user's, for which git's ignore rules count
};

struct Entry {
  EntryType type = EntryType::file;
  Origin origin = Origin::environment;
  bool is_listed = false;  // a package's metadata lists it
  bool is_elf = false;
  bool is_script = false;
  bool is_launcher = false;
  bool is_padded = false;  // conda installed it, so prefixes in it may be followed by spare NULs
  std::uint16_t mode = 0644;
  int package = kNoPackage;
  std::int64_t mtime = layout::kNeutralTime;
  std::string link{};  // a symlink's text, or the path that a hardlink shares
  Content content{};   // folders and links have only its source()

  bool is_file() const { return type == EntryType::file; }
  std::uint64_t size() const { return is_file() ? content.size() : 0; }
  bool is_executable() const { return (mode & 0100) != 0; }
};

// Where the real program lies once a launcher has taken its path.
std::string real_program_of(std::string_view path);

// The entry for something on disk. A link is taken as it is.
Entry entry_for(std::string source, const struct stat& status, Origin origin);

// What the archive will hold, by path, in the order of its members.
class Tree {
 public:
  using Entries = std::map<std::string, Entry, std::less<>>;
  using Item = Entries::value_type;

  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }
  std::uint64_t content_size() const;

  Entry* find(std::string_view path);
  const Entry* find(std::string_view path) const;
  Item* find_item(std::string_view path);
  // The content of the file at the end of any links, or "".
  std::string text_at(std::string_view path) const;
  bool has(std::string_view path) const { return entries_.contains(path); }
  // Bytecode that Python wrote after installation is in no package's list, but goes with its
  // source.
  int package_of(const Item& item) const;

  // Everything below a folder, at any depth.
  std::vector<Item*> under(std::string_view folder);
  std::vector<Item*> children(std::string_view folder);
  bool has_children(std::string_view folder) const;
  std::vector<Item*> select(const std::function<bool(const Item&)>& wanted);
  // The path that this one leads to once the tree's own links are followed; nothing if it leaves
  // the tree or loops. The result need not exist.
  std::optional<std::string> resolve(std::string_view path) const;

  // The entry at the end of any links, or null.
  Entry* follow(std::string_view path);
  const Entry* follow(std::string_view path) const;

  // Adds or replaces an entry, with any missing folders above it.
  Entry& put(std::string path, Entry entry);
  Entry& put_file(std::string_view path, std::string bytes, std::uint16_t mode = 0644);
  void put_link(std::string_view path, std::string target);
  // A quick way to add entries in order: pass each result as the `next` of the following call. It
  // keeps an entry that is there already, and does not add missing folders.
  Entries::iterator add(Entries::iterator next, const std::string& path, Entry&& entry);
  // Removes an entry and everything below it.
  void erase(std::string_view path);

 private:
  Entries entries_;
};

// Follows links in `path`. `link_at` gives the text of the link at a path, or null.
std::optional<std::string> follow_links(
    std::string_view path, const std::function<const std::string*(std::string_view)>& link_at);

}  // namespace envpack
