#pragma once

#include "envpack/model/plan.hpp"

namespace envpack {

// A rule edits only its own entry, and may run on any thread.
void rewrite_shebang(const Plan& plan, Tree::Item& item);
void rewrite_pth(const Plan& plan, Tree::Item& item);
void rewrite_sysconfig(const Plan& plan, Tree::Item& item);
void rewrite_sysconfig_vars(const Plan& plan, Tree::Item& item);
void rewrite_build_details(const Plan& plan, Tree::Item& item);
void rewrite_pkg_config(const Plan& plan, Tree::Item& item);
void rewrite_kernelspec(const Plan& plan, Tree::Item& item);

// Gives an entry new text, if that differs from `old`.
void replace_text(Entry& entry, const std::string& old, std::string text);

}  // namespace envpack
