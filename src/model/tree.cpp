#include "envpack/model/tree.hpp"

#include <utility>

#include "envpack/base/error.hpp"
#include "envpack/base/path.hpp"

namespace envpack {
namespace {

// In byte order, what lies below a folder is one range of keys.
std::string contents_start(std::string_view folder) {
  return folder.empty() ? std::string() : std::string(folder) + '/';
}

std::string contents_end(std::string_view folder) {
  return std::string(folder) + static_cast<char>('/' + 1);
}

// Readable by all, writable by nobody else, and without setuid bits.
std::uint16_t archive_mode(mode_t mode) {
  return static_cast<std::uint16_t>(0444 | (mode & 0200) | ((mode & 0111) != 0 ? 0111 : 0));
}

}  // namespace

std::string real_program_of(std::string_view path) {
  return join(parent_of(path), '.' + std::string(name_of(path)).append(layout::kRealSuffix));
}

Entry entry_for(std::string source, const struct stat& status, Origin origin) {
  Entry entry;
  if (S_ISREG(status.st_mode)) {
    entry.mode = archive_mode(status.st_mode);
    entry.mtime = status.st_mtim.tv_sec;
  } else if (S_ISDIR(status.st_mode)) {
    entry = {.type = EntryType::folder, .mode = 0755};
  } else if (S_ISLNK(status.st_mode)) {
    entry = {.type = EntryType::symlink, .mode = 0777, .link = read_link(source)};
  } else {
    entry.type = EntryType::special;
  }
  entry.origin = origin;
  entry.content = Content(std::move(source), status);
  return entry;
}

Entry* Tree::find(std::string_view path) {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : &found->second;
}

const Entry* Tree::find(std::string_view path) const {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : &found->second;
}

Tree::Item* Tree::find_item(std::string_view path) {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : &*found;
}

std::string Tree::text_at(std::string_view path) const {
  const auto* entry = follow(path);
  return entry != nullptr && entry->is_file() ? read_all(entry->content) : "";
}

int Tree::package_of(const Item& item) const {
  if (item.second.package != kNoPackage) return item.second.package;
  const auto* source = find(source_of_bytecode(item.first));
  return source == nullptr ? kNoPackage : source->package;
}

std::vector<Tree::Item*> Tree::under(std::string_view folder) {
  const auto start = contents_start(folder);
  std::vector<Item*> items;
  for (auto it = entries_.lower_bound(start); it != end() && it->first.starts_with(start); ++it) {
    items.push_back(&*it);
  }
  return items;
}

std::vector<Tree::Item*> Tree::children(std::string_view folder) {
  const auto start = contents_start(folder);
  std::vector<Item*> items;
  for (auto it = entries_.lower_bound(start); it != end() && it->first.starts_with(start);) {
    const auto slash = it->first.find('/', start.size());
    if (slash == std::string::npos) {
      items.push_back(&*it++);
    } else {
      it = entries_.lower_bound(contents_end(it->first.substr(0, slash)));
    }
  }
  return items;
}

std::uint64_t Tree::content_size() const {
  std::uint64_t total = 0;
  for (const auto& [path, entry] : entries_) total += entry.size();
  return total;
}

bool Tree::has_children(std::string_view folder) const {
  const auto start = contents_start(folder);
  const auto first = entries_.lower_bound(start);
  return first != end() && first->first.starts_with(start);
}

std::vector<Tree::Item*> Tree::select(const std::function<bool(const Item&)>& wanted) {
  std::vector<Item*> items;
  for (auto& item : entries_) {
    if (wanted(item)) items.push_back(&item);
  }
  return items;
}

std::optional<std::string> Tree::resolve(std::string_view path) const {
  return follow_links(path, [&](std::string_view at) {
    const auto* entry = find(at);
    return entry != nullptr && entry->type == EntryType::symlink ? &entry->link : nullptr;
  });
}

Entry* Tree::follow(std::string_view path) {
  return const_cast<Entry*>(std::as_const(*this).follow(path));
}

const Entry* Tree::follow(std::string_view path) const {
  const auto* entry = find(path);
  if (entry != nullptr && entry->type != EntryType::symlink) return entry;
  const auto end = resolve(path);
  return end ? find(*end) : nullptr;
}

Entry& Tree::put(std::string path, Entry entry) {
  const auto* folder = find(parent_of(path));
  if (!parent_of(path).empty() && (folder == nullptr || folder->type != EntryType::folder)) {
    // Members never lie below a link, so this one goes where any link leads.
    const auto real = resolve(parent_of(path));
    folder = real ? find(*real) : nullptr;
    if (!real || (folder != nullptr && folder->type != EntryType::folder)) {
      throw Error(std::string(parent_of(path)), "is not a folder, but the archive needs " + path,
                  "rename or remove it");
    }
    if (folder == nullptr && !real->empty()) put(*real, {.type = EntryType::folder, .mode = 0755});
    path = join(*real, name_of(path));
  }
  erase(path);
  return entries_.emplace(std::move(path), std::move(entry)).first->second;
}

Entry& Tree::put_file(std::string_view path, std::string bytes, std::uint16_t mode) {
  return put(std::string(path), {.mode = mode, .content = Content(std::move(bytes))});
}

void Tree::put_link(std::string_view path, std::string target) {
  put(std::string(path), {.type = EntryType::symlink, .mode = 0777, .link = std::move(target)});
}

Tree::Entries::iterator Tree::add(Entries::iterator next, const std::string& path, Entry&& entry) {
  const auto added = entries_.try_emplace(next, path, std::move(entry));
  return std::next(added);
}

void Tree::erase(std::string_view path) {
  const auto found = entries_.find(path);
  if (found == entries_.end()) return;
  if (found->second.type == EntryType::folder) {
    entries_.erase(entries_.lower_bound(contents_start(path)),
                   entries_.lower_bound(contents_end(path)));
  }
  entries_.erase(found);
}

std::optional<std::string> follow_links(
    std::string_view path, const std::function<const std::string*(std::string_view)>& link_at) {
  if (path.starts_with('/')) return std::nullopt;
  std::string done;
  std::string rest(path);
  for (std::size_t links = 0; !rest.empty();) {
    const std::string part(before(rest, "/"));
    rest.erase(0, part.size() + 1);
    if (part.empty() || part == ".") continue;
    if (part == "..") {
      if (done.empty()) return std::nullopt;
      done.resize(parent_of(done).size());
      continue;
    }
    auto next = join(done, part);
    if (const auto* link = link_at(next)) {
      if (link->starts_with('/') || ++links > kMostLinks) return std::nullopt;
      rest.insert(0, *link + '/');
    } else {
      done = std::move(next);
    }
  }
  return done;
}

}  // namespace envpack
