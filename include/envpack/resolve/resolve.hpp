#pragma once

// Brings into the tree whatever the environment uses from outside it.

#include <string>

#include "envpack/model/plan.hpp"
#include "envpack/scan/filter.hpp"

namespace envpack {

// Gives the tree a real interpreter with its standard library, or a link to the executors' own if
// manifest.python_prefix is set. Also finds the site-packages folders.
void resolve_interpreter(Plan& plan, const Filter& filter);

// With --python-prefix, the base installation's packages are the executors' own.
bool is_left_to_executors(const Plan& plan, const std::string& folder);

// Certificates, time zones, terminfo and pip's wheels, where a bundled interpreter had them
// outside.
void resolve_runtime_data(Plan& plan);

// Makes links relative, copies in the targets of those that leave, and drops what leads nowhere.
void resolve_links(Plan& plan, const Filter& filter);
// Drops the links whose targets have been left out.
void prune_links(Plan& plan);

// Copies in the code of editable installs, and of every other folder on sys.path.
void resolve_search_path(Plan& plan, const Filter& filter);
void leave_out_editables(Plan& plan);

// Bundles shared libraries, makes search paths relative, and fills in manifest.platform.
void resolve_libraries(Plan& plan, Filter& filter);

// Whether Python runs this line of a .pth file.
bool is_import_line(std::string_view line);
// The folder that a line of a .pth file adds to sys.path, or "" for a comment or an import.
std::string folder_of_pth_line(std::string_view line, std::string_view pth_source);

}  // namespace envpack
