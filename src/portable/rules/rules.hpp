#pragma once

#include "envpack/model/phases.hpp"

namespace envpack {

// A rule edits only its own entry, and may run on any thread.
void rewrite_shebang(const Inventory& inventory, Tree::Item& item);
void rewrite_pth(const Inventory& inventory, Tree::Item& item);
void rewrite_sysconfig(const Inventory& inventory, Tree::Item& item);
void rewrite_sysconfig_vars(const Inventory& inventory, Tree::Item& item);
void rewrite_build_details(const Inventory& inventory, Tree::Item& item);
void rewrite_find_library(const Inventory& inventory, Tree::Item& item);
void rewrite_pkg_config(const Inventory& inventory, Tree::Item& item);
void rewrite_kernelspec(const Inventory& inventory, Tree::Item& item);

// Gives an entry new text, if that differs from `old`.
void replace_text(Entry& entry, const std::string& old, std::string text);

}  // namespace envpack
