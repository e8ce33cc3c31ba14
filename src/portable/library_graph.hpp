#pragma once

// Which file the loader takes for each library that a binary needs, in the source environment.

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "envpack/elf/elf_file.hpp"
#include "envpack/model/phases.hpp"

namespace envpack {

// A folder in which the loader looks. An entry that starts with $ORIGIN has both fields.
struct SearchFolder {
  std::string text;
  std::string on_disk{};
  std::optional<std::string> in_tree{};
};

struct Binary;

// The steps of the loader's search, in its order.
enum class FoundBy : std::uint8_t {
  own_path,
  own_rpath,
  inherited_rpath,
  library_path,
  own_runpath,
  system
};

struct Need {
  std::string text;           // as the file has it: a name, or a path
  Binary* library = nullptr;  // null if the loader finds none
  FoundBy found_by = FoundBy::system;
  std::string folder{};    // on disk, where it was found
  Binary* root = nullptr;  // the program or module whose loading led here
};

struct Binary {
  std::string path{};  // in the tree, by the name under which it is loaded; "" while it is outside
  std::string source{};  // likewise on disk
  Content content{};     // for one from outside
  std::optional<ElfFile> elf{};
  std::vector<SearchFolder> search_path{};
  // A name may be here twice, since an inherited path depends on who loads this binary.
  std::vector<Need> needs{};
};

struct LibraryGraph {
  std::deque<Binary> binaries;  // the tree's own, the interpreter first; then those from outside
  Binary* interpreter = nullptr;
  std::vector<SearchFolder> library_path;  // LD_LIBRARY_PATH
};

LibraryGraph trace_libraries(Inventory& inventory, const std::string& machine,
                             const Context& context);

}  // namespace envpack
