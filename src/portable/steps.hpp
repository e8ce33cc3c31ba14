#pragma once

#include "envpack/model/phases.hpp"
#include "envpack/prefix/judge.hpp"

namespace envpack {

struct HostNeeds {
  Platform platform;
  std::map<std::string, std::string> glibc_needs{};
};

// Bundles shared libraries and makes search paths relative. Returns what the host must still
// supply.
HostNeeds bundle_libraries(Inventory& inventory, const Target& target, const Context& context);

// Applies the table of rewrite rules.
void apply_rules(Inventory& inventory, const Context& context);

// Adds the start-up hook and the activation scripts.
void add_activation(Inventory& inventory);

// Writes `destination` into every file that holds the prefix, as the stub would there.
void rewrite_for_destination(Inventory& inventory, const std::string& destination,
                             const Context& context);

inline PrefixJudge judge_for(const Inventory& inventory) {
  return make_prefix_judge(inventory.tree, inventory.packages, inventory.environment.spellings);
}

// Replaces the prefix in text that an installer or the environment's owner wrote.
inline std::string replace_environment_paths(const Inventory& inventory, std::string_view text,
                                             std::string_view replacement) {
  return replace_prefixes(text, inventory.environment.spellings, replacement,
                          as_written_here(inventory.tree));
}

}  // namespace envpack
