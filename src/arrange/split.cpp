#include "envpack/arrange/split.hpp"

#include <utility>
#include "envpack/base/bytes.hpp"
#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/manifest/parts.hpp"
#include "fitting.hpp"

namespace envpack {
namespace {

// Bytecode is left out of the name. Any import may add some, and Python checks it before use.
std::string name_by_content(Image& image, const ArrangeOptions& options, const Context& context) {
  const auto items =
      image.tree.select([](const auto& item) { return !is_in_bytecode_folder(item.first); });
  std::vector<Digest> hashes(items.size());
  parallel_for(items.size(), context.threads, [&](std::size_t i, unsigned) {
    const auto& [path, entry] = *items[i];
    const auto read = [&content = entry.content] { return Fact{hash_content(content)}; };
    const auto hash =
        entry.is_file() ? context.facts.answer(entry.content, "hash", read).bytes : Digest();
    hashes[i] = hash_bytes(path + '\0' + entry.link + '\0' + bytes_of(entry.type) +
                           bytes_of(entry.mode) + bytes_of(hash));
  });
  auto facts = bytes_of(options.compile) + image.python_prefix;
  for (const auto& prefix : image.prefixes) facts += '\0' + prefix;
  hashes.push_back(hash_bytes(facts));
  return dependency_file_named(hash_of_blocks(hashes));
}

}  // namespace

SplitImage split_image(Image image, const ArrangeOptions& options, const Context& context) {
  check_environment(image, options, context);
  const auto whole = std::make_shared<const Payload>(image);
  auto application =
      take_out(image, [&](const auto& item) { return is_of_application(image, item); });
  application.whole = whole;
  application.part = Part::application;
  image.part = Part::dependencies;
  application.dependency_file = image.dependency_file = name_by_content(image, options, context);
  application.tree.put_file(layout::kNeeds, image.dependency_file + '\n');
  return {std::move(application), std::move(image)};
}

Layer arrange_dependencies(Image dependencies, ArrangeOptions options, const Context& context) {
  options.epoch = layout::kNeutralTime;
  finish_packages(dependencies);
  return fit_to_storage(std::move(dependencies), options, context);
}

// They make the application work as extracted: each starts the stub, which starts the real one.
void add_stand_ins(Image& application) {
  const auto& whole = application.whole->tree;
  application.tree.put(std::string(layout::kStub), *whole.find(layout::kStub));
  for (const auto& [path, entry] : whole) {
    const auto* program = parent_of(path) == "bin" ? whole.follow(path) : nullptr;
    const bool is_program = program != nullptr && program->is_file() && program->is_executable();
    if ((is_program || path == layout::kPython) && !name_of(path).starts_with('.') &&
        !application.tree.has(path))
      application.tree.put_link(path, std::string(name_of(layout::kStub)));
  }
}

}  // namespace envpack
