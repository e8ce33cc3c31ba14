// The three layers of a container image: the interpreter, the dependencies and the application.
#include "envpack/base/path.hpp"
#include "envpack/elf/elf_file.hpp"
#include "envpack/syntax/shebang.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

void choose_place(ArrangeOptions& options, const std::string&) {
  auto& target = options.target;
  if (options.placement.fixed_prefix.empty()) options.placement.fixed_prefix = "/opt/env";
  // A base may have musl. For another CPU there is seldom a glibc at hand, so there it must have
  // one.
  const bool trusts_base =
      !target.glibc.empty() || !target.python_prefix.empty() || target.machine != host_machine();
  if (!options.has_base || !trusts_base) target.glibc = Target::kNoGlibc;
}

// An import on the packing host would otherwise change a layer, which must then be pushed again.
void drop_incidental_bytecode(Image& image) {
  auto files = image.tree.select([](const auto& item) {
    const auto& [path, entry] = item;
    return is_in_bytecode_folder(path) && entry.is_file() && !entry.is_listed &&
           entry.origin != Origin::base;
  });
  for (const auto* item : files)
    image.leave_out(item->first, "bytecode that no installer recorded");
  for (const auto* item : image.tree.select([&](const auto& item) {
         return name_of(item.first) == "__pycache__" && !image.tree.has_children(item.first);
       }))
    image.tree.erase(std::string(item->first));
}

// The image may have no shell. Python takes the script's line for the shell as a comment.
void start_scripts_directly(Image& image, const std::string& prefix) {
  for (auto* item : image.tree.children("bin")) {
    auto& entry = item->second;
    if (entry.is_script && is_plain_python_script(entry.content) && shell_quote(prefix) == prefix)
      entry.content.apply(
          {{0, std::string_view("#!/bin/sh").size(), "#!" + join(prefix, layout::kPython)}});
  }
}

bool is_of_interpreter(const Image& image, const Tree::Item& item) {
  const int package = image.tree.package_of(item);
  return package == kNoPackage ? item.second.origin == Origin::base
                               : is_any_of(image.package(package).name, {"python", "libpython"});
}

// A folder above the environment would replace the base's own, with its owner and mode.
void move_to_its_place(Tree& tree, const std::string& prefix, bool has_base) {
  const auto top = prefix.substr(1);
  Tree moved;
  const Entry folder{.type = EntryType::folder, .mode = 0755};
  if (!has_base) moved.put(top, folder);
  auto next = moved.add(moved.end(), top, Entry(folder));
  for (auto& [path, entry] : tree) {
    if (entry.type == EntryType::hardlink) entry.link = join(top, entry.link);
    next = moved.add(next, join(top, path), std::move(entry));
  }
  tree = std::move(moved);
}

// The least that programs expect of a system.
void add_system_files(Tree& tree) {
  tree.put("tmp", {.type = EntryType::folder, .mode = 01777});
  tree.put_file("etc/passwd", "root:x:0:0::/tmp:\nnobody:x:65534:65534::/tmp:\n");
  tree.put_file("etc/group", "root:x:0:\nnobody:x:65534:\n");
  tree.put_file("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
}

Layer arrange(Image image, const ArrangeOptions& options, const Context& context) {
  const auto& prefix = options.placement.fixed_prefix;
  check_environment(image, options, context);
  finish_packages(image);
  Strings words;
  if (!options.entry_point.empty()) words = add_entry_point(image, options.entry_point);
  drop_incidental_bytecode(image);
  start_scripts_directly(image, prefix);

  auto application = take_out(image, [&](const auto& item) {
    return is_of_application(image, item) || below(layout::kOwnFolder, item.first);
  });
  auto interpreter =
      take_out(image, [&](const auto& item) { return is_of_interpreter(image, item); });
  const auto fit = [&](Image& part, std::int64_t time) {
    auto timed = options;
    timed.epoch = time;
    auto layer = fit_to_storage(std::move(part), timed, context);
    move_to_its_place(layer.tree, prefix, options.has_base);
    return layer;
  };
  auto top = fit(application, options.epoch.value_or(layout::kNeutralTime));
  top.lower.push_back(fit(interpreter, layout::kNeutralTime));
  top.lower.push_back(fit(image, layout::kNeutralTime));
  if (!options.has_base) add_system_files(top.lower[0].tree);
  for (const auto& word : words) top.entry_point.push_back(join(prefix, word));
  return top;
}

}  // namespace

const Product kContainer{arrange, Delivery::pulled, "--arcroot", choose_place};

}  // namespace envpack
