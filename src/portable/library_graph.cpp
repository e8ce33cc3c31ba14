#include "library_graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "envpack/base/error.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/elf/edit.hpp"
#include "envpack/elf/host_libraries.hpp"
#include "preloads.hpp"

namespace envpack {
namespace {

using Folders = std::vector<const SearchFolder*>;
using Loaded = std::map<std::string_view, const Binary*>;

class Tracer {
 public:
  Tracer(Inventory& inventory, const std::string& machine, const Context& context)
      : inventory_(inventory), machine_(machine), context_(context), host_(machine) {}

  LibraryGraph run() {
    for (const auto& folder : inventory_.environment.library_path)
      graph_.library_path.push_back(folder_for({}, folder));
    read_tree();
    refuse_foreign_modules();
    if (graph_.interpreter != nullptr) {
      auto& python = *graph_.interpreter;
      always_loaded_ = load(python);
      // glibc opens this one by itself when a thread exits early, as Python's daemon threads do.
      add_unnamed_need(python, "libgcc_s.so.1");
      for (const auto& name : preloaded_names(inventory_.environment))
        add_unnamed_need(python, name);
      for (const auto& name : inventory_.wanted_libraries) {
        if (!add_unnamed_need(python, full_name_of(name)))
          throw Error(name, "is not a library on this host",
                      "give --bundle-library a name such as libmagic.so.1 or magic, or a path");
      }
    }
    // A library that others need is traced as part of them, with the paths that it inherits there.
    std::set<std::string_view> needed;
    const auto count = graph_.binaries.size();
    for (const auto& binary : graph_.binaries) {
      for (std::size_t i = 0; binary.elf && i < binary.elf->needed.size(); ++i)
        needed.insert(name_of(binary.elf->needed[i].text));
    }
    for (const bool takes_rest : {false, true}) {
      for (std::size_t i = 0; i < (takes_rest ? graph_.binaries.size() : count); ++i) {
        auto& binary = graph_.binaries[i];
        if (!binary.elf || traced_.contains(&binary)) continue;
        if (takes_rest ||
            (!needed.contains(name_of(binary.path)) && !needed.contains(binary.elf->soname)))
          load(binary);
      }
    }
    return std::move(graph_);
  }

 private:
  std::string full_name_of(const std::string& name) const {
    return contains(name, "/")     ? absolute_path(name)
           : contains(name, ".so") ? name
                                   : host_.full_name_of(name);
  }

  // Returns whether the library exists.
  bool add_unnamed_need(Binary& python, const std::string& name) {
    if (always_loaded_.contains(name)) return true;
    auto need = name.empty() ? Need() : find(python, name, {});
    need.text = name_of(name);
    need.root = &python;
    return need.library != nullptr && python.needs.emplace_back(std::move(need)).library != nullptr;
  }

  void read_tree() {
    const auto interpreter = inventory_.tree.resolve(layout::kPython);
    for (const auto* item : inventory_.tree.select([](const auto& i) { return i.second.is_elf; })) {
      const Binary binary{item->first, item->second.content.source()};
      const bool is_python = item->first == interpreter;
      by_path_[item->first] = is_python ? &graph_.binaries.emplace_front(binary)
                                        : &graph_.binaries.emplace_back(binary);
    }
    parallel_each(graph_.binaries, context_.threads, [&](Binary& binary) {
      read(binary, inventory_.tree.find(binary.path)->content);
    });
    if (by_path_.contains(interpreter.value_or("")) && graph_.binaries[0].elf)
      graph_.interpreter = &graph_.binaries[0];
  }

  // Some wheels hold each module for several CPUs, which does no harm.
  void refuse_foreign_modules() const {
    const auto module_of = [](const std::string& path) {
      return join(parent_of(path), before(name_of(path), "."));
    };
    std::set<std::string> loadable;
    for (const auto& binary : graph_.binaries) {
      if (binary.elf) loadable.insert(module_of(binary.path));
    }
    Strings foreign;
    std::string machine;
    for (const auto& binary : graph_.binaries) {
      const auto name = name_of(binary.path);
      if ((!contains(name, ".cpython-") && !name.ends_with(".abi3.so")) ||
          loadable.contains(module_of(binary.path)))
        continue;
      const auto found =
          machine_of(ContentReader(inventory_.tree.find(binary.path)->content).read(0, 64));
      if (found == machine_) continue;
      machine = found;
      foreign.push_back(binary.path);
    }
    if (foreign.empty()) return;
    const auto& environment = inventory_.environment;
    throw Error(environment.lock_file.empty() ? environment.prefix : environment.lock_file,
                fmt::format("has a Python for {}, and extension modules for {} in {}", machine_,
                            machine, list_some(inventory_.owners_of(foreign), 20)),
                "install wheels for one CPU, as --from with --arch does where they exist, or leave "
                "those packages out with --exclude-package");
  }

  void read(Binary& binary, const Content& content) const {
    const ContentReader reader(content);
    if (machine_of(reader.read(0, 64)) == machine_) binary.elf = read_elf(reader);
    for (const auto& text : binary.elf ? binary.elf->search_path() : Strings())
      binary.search_path.push_back(folder_for(binary, text));
  }

  SearchFolder folder_for(const Binary& binary, const std::string& text) const {
    if (text.starts_with('/')) {
      const auto folder = real_path(text).value_or(normalize(text));
      auto place = inventory_.locate(normalize(text));  // after a move, only its spelling tells
      if (!place) place = inventory_.locate(folder);
      return {text, folder,
              place && (place->empty() || inventory_.tree.follow(*place) != nullptr)
                  ? place
                  : std::nullopt};
    }
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (!text.starts_with(origin)) continue;
      const auto rest = "." + text.substr(origin.size());
      SearchFolder folder{text, join(parent_of(binary.source), rest)};
      if (!binary.path.empty())
        folder.in_tree = inventory_.tree.resolve(join(parent_of(binary.path), rest));
      // Within the environment the tree answers for the disk, which saves a search of it.
      const bool is_mirrored =
          folder.in_tree && binary.source == join(inventory_.environment.prefix, binary.path);
      folder.on_disk = is_mirrored ? join(inventory_.environment.prefix, *folder.in_tree)
                                   : real_path(folder.on_disk).value_or(normalize(folder.on_disk));
      return folder;
    }
    return {text};
  }

  // $ORIGIN is the folder of the name that was opened, so a link in another folder is its own node.
  Binary* binary_in_tree(const std::string& path) {
    const auto real = inventory_.tree.resolve(path);
    const auto found = real ? by_path_.find(*real) : by_path_.end();
    if (found == by_path_.end() || !found->second->elf) return nullptr;
    const auto folder = inventory_.tree.resolve(parent_of(path)).value_or("");
    if (folder == parent_of(*real)) return found->second;
    auto& alias = by_path_[join(folder, name_of(path))];
    if (alias == nullptr) {
      alias = &graph_.binaries.emplace_back(
          Binary{join(folder, name_of(path)),
                 join(inventory_.environment.prefix, join(folder, name_of(path)))});
      read(*alias, inventory_.tree.find(*real)->content);
    }
    return alias;
  }

  Binary* binary_on_disk(const std::string& source) {
    const auto [known, is_new] = by_source_.try_emplace(source, nullptr);
    if (!is_new || !is_loadable(source, machine_)) return known->second;
    const auto real = *real_path(source);
    for (const auto& spelling : {source, real}) {
      const auto place = inventory_.locate(spelling);
      if (auto* binary = place ? binary_in_tree(*place) : nullptr) return known->second = binary;
    }
    auto& binary = outside_[real];
    if (binary == nullptr) {
      binary = &graph_.binaries.emplace_back(Binary{{}, source});
      binary->content = Content::of_file(real);
      if (inventory_.environment.is_of_base(real)) strip_debug(binary->content);
      read(*binary, binary->content);
    }
    return known->second = binary;
  }

  Binary* look_in(const SearchFolder& folder, std::string_view name) {
    if (folder.on_disk.empty()) return nullptr;
    const auto in_tree = [&] {
      return folder.in_tree ? binary_in_tree(join(*folder.in_tree, name)) : nullptr;
    };
    auto* found = below(inventory_.environment.prefix, folder.on_disk) ? in_tree() : nullptr;
    if (found == nullptr) found = binary_on_disk(join(folder.on_disk, name));
    return found != nullptr ? found : in_tree();
  }

  Need find(const Binary& binary, const std::string& text, const Folders& inherited) {
    Need need{text};
    const std::string name(name_of(text));
    const auto try_folder = [&](const SearchFolder& folder, FoundBy found_by) {
      if (need.library == nullptr) need = {text, look_in(folder, name), found_by, folder.on_disk};
    };
    if (name != text)
      try_folder(folder_for(binary, std::string(parent_of(text))), FoundBy::own_path);
    if (!binary.elf->runpath) {
      for (const auto& folder : binary.search_path) try_folder(folder, FoundBy::own_rpath);
      for (const auto* folder : inherited) try_folder(*folder, FoundBy::inherited_rpath);
    }
    for (const auto& folder : graph_.library_path) try_folder(folder, FoundBy::library_path);
    if (binary.elf->runpath) {
      for (const auto& folder : binary.search_path) try_folder(folder, FoundBy::own_runpath);
    }
    if (need.library != nullptr) return need;
    const auto [known, is_new] = on_host_.try_emplace(name);
    if (is_new) known->second = host_.find(name).value_or("");
    if (known->second.empty()) return {text};
    return {text, binary_on_disk(known->second), FoundBy::system,
            std::string(parent_of(known->second))};
  }

  // What a binary passes on to the libraries that it loads.
  static Folders passed_on(const Binary& binary, const Folders& inherited) {
    Folders folders;
    const auto add = [&](const SearchFolder* folder) {
      if (std::ranges::none_of(
              folders, [&](const auto* known) { return known->on_disk == folder->on_disk; }))
        folders.push_back(folder);
    };
    for (std::size_t i = 0; !binary.elf->runpath && i < binary.search_path.size(); ++i)
      add(&binary.search_path[i]);
    for (const auto* folder : inherited) add(folder);
    return folders;
  }

  // Breadth first, as the loader goes. A name that is loaded already is not looked for again.
  Loaded load(Binary& root) {
    // libpython is loaded by programs other than the interpreter.
    const bool is_module = root.elf->loader.empty() && graph_.interpreter != nullptr &&
                           !root.path.starts_with(join(layout::kLibraries, "libpython"));
    Loaded loaded = is_module ? always_loaded_ : Loaded();
    std::deque<std::pair<Binary*, Folders>> queue{
        {&root, is_module ? passed_on(*graph_.interpreter, {}) : Folders()}};
    for (; !queue.empty(); queue.pop_front()) {
      const auto& [binary, inherited] = queue.front();
      std::string context;
      for (const auto* folder : inherited) context += folder->on_disk + '\0';
      if (!traced_[binary].insert(context).second) continue;
      for (const auto& needed : binary->elf->needed) {
        if (is_glibc_library(name_of(needed.text)) || loaded.contains(needed.text)) continue;
        auto need = is_driver_library(name_of(needed.text)) ? Need{needed.text}
                                                            : find(*binary, needed.text, inherited);
        need.root = &root;
        if (need.library != nullptr && need.library->elf) {
          loaded.emplace(needed.text, need.library);
          queue.emplace_back(need.library, passed_on(*binary, inherited));
        }
        if (std::ranges::none_of(binary->needs, [&](const Need& known) {
              return known.text == need.text && known.library == need.library;
            }))
          binary->needs.push_back(std::move(need));
      }
    }
    return loaded;
  }

  Inventory& inventory_;
  const std::string& machine_;
  const Context& context_;
  LibraryGraph graph_;
  HostLibraries host_;
  Loaded always_loaded_;  // by the interpreter, before any module
  std::map<std::string, Binary*, std::less<>> by_path_;
  std::map<std::string, Binary*> by_source_;
  std::map<std::string, Binary*> outside_;  // by real path, since the loader loads a file only once
  std::map<std::string, std::string> on_host_;
  std::map<const Binary*, std::set<std::string>> traced_;  // each with the paths that it inherited
};

}  // namespace

LibraryGraph trace_libraries(Inventory& inventory, const std::string& machine,
                             const Context& context) {
  return Tracer(inventory, machine, context).run();
}

}  // namespace envpack
