#include <nlohmann/json.hpp>

#include "envpack/base/path.hpp"
#include "envpack/syntax/shebang.hpp"
#include "rules.hpp"

namespace envpack {

// Jupyter runs a kernel whose command is a bare "python" on its own interpreter.
void rewrite_kernelspec(const Inventory& inventory, Tree::Item& item) {
  const auto old = read_all(item.second.content);
  auto spec = nlohmann::ordered_json::parse(old, nullptr, false);
  const nlohmann::ordered_json::json_pointer command("/argv/0");
  if (!spec.is_object() || !spec.contains(command) || !spec[command].is_string()) return;
  const auto program = spec[command].get<std::string>();
  const auto path = inventory.locate(program);
  if (!path || parent_of(*path) != "bin" || !inventory.tree.has(*path) ||
      !is_python_name(name_of(program)))
    return;
  spec[command] = "python";
  replace_text(item.second, old, spec.dump(1) + '\n');
}

}  // namespace envpack
