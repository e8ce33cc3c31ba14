#pragma once

// The steps that products share.

#include "envpack/arrange/product.hpp"

namespace envpack {

// Drops the packages of which nothing is packed, and lists the others' top-level modules.
void finish_packages(Image& image);

// The image as it is, with each file's final time.
Layer to_layer(Image image, const ArrangeOptions& options);

// Fits an image to what the output format can store. It needs finish_packages().
Layer fit_to_storage(Image image, const ArrangeOptions& options, const Context& context);
// The same after check_environment(), which a split image has had before it was split.
Layer fit_environment(Image image, const ArrangeOptions& options, const Context& context);

// Warns of libraries that executors must supply, and calls check_glibc().
void check_environment(const Image& image, const ArrangeOptions& options, const Context& context);

// Whether an entry belongs to a local project, and not to what that depends on.
bool is_of_application(const Image& image, const Tree::Item& item);
// Moves entries to an image that is otherwise the same. A folder stays while it holds anything.
Image take_out(Image& image, const std::function<bool(const Tree::Item&)>& wanted);
// Gives the application of a split archive the stub, and a link to it for each program.
void add_stand_ins(Image& application);

// The words of the command that --entry-point asks for, as paths within the tree.
Strings add_entry_point(Image& image, const std::string& entry_point);

// Throws if the image needs a newer glibc than the target has.
void check_glibc(const Image& image, const Target& target);
// Replaces every symbolic link with something that works without one.
void replace_links(Image& image);
// Keeps valid bytecode valid after its source's time has changed, and compiles what is wanted into
// `scratch`.
void settle_bytecode(Image& image, const ArrangeOptions& options, const Context& context,
                     const File& scratch);
// Stores identical binaries and data files once, as hard links.
void link_duplicates(Image& image, const Context& context);

}  // namespace envpack
