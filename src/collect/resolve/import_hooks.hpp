#pragma once

#include "project_files.hpp"

namespace envpack {

// Removes an editable install's import hooks, and arranges for their modules to be found without
// them. Some are copied into site-packages now. Others are added to `project`, and the folders
// from which its copy will then be imported are returned.
std::set<std::string> replace_import_hooks(Survey& survey, const EditableInstall& editable,
                                           Project& project);

Error editable_is_gone(const Survey& survey, const EditableInstall& editable,
                       const std::string& path);

}  // namespace envpack
