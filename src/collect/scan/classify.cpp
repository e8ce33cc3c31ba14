#include "envpack/base/parallel.hpp"
#include "envpack/base/path.hpp"
#include "envpack/elf/elf_file.hpp"
#include "scan/walk.hpp"

namespace envpack {

void classify_files(Survey& survey) {
  auto candidates = survey.tree.select([](const Tree::Item& item) {
    return item.second.is_file() &&
           (item.second.is_executable() || contains(name_of(item.first), ".so"));
  });
  parallel_each(candidates, survey.threads, [](Tree::Item* item) {
    auto& entry = item->second;
    const auto start = ContentReader(entry.content).read(0, 4);
    entry.is_elf = is_elf(start);
    if (parent_of(item->first) == "bin" && is_mach_o(start)) {
      throw Error(entry.content.source(),
                  "is a macOS program, and envpack packs Linux environments only",
                  "create the environment on Linux, or leave the file out with --exclude");
    }
    entry.is_script = start.starts_with("#!");
  });
}

}  // namespace envpack
