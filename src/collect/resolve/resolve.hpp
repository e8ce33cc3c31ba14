#pragma once

// Brings into the tree whatever the environment uses from outside it.

#include <string>

#include "survey.hpp"

namespace envpack {

// Gives the tree a real interpreter with its standard library, or a link to the executors' own if
// manifest.python_prefix is set. Also finds the site-packages folders.
void resolve_interpreter(Survey& survey);

// With --python-prefix, the base installation's packages are the executors' own.
bool is_left_to_executors(const Survey& survey, const std::string& folder);

// Certificates, time zones, terminfo and pip's wheels, where a bundled interpreter had them
// outside.
void resolve_runtime_data(Survey& survey);

// Makes links relative, copies in the targets of those that leave, and drops what leads nowhere.
void resolve_links(Survey& survey);
// Drops the links whose targets have been left out.
void prune_links(Survey& survey);

// Copies in the code of editable installs, and of every other folder on sys.path.
void resolve_search_path(Survey& survey);
void leave_out_editables(Survey& survey);

}  // namespace envpack
