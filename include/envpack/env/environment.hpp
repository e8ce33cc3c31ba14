#pragma once

#include <map>
#include <string>
#include <string_view>

#include "envpack/base/reporter.hpp"
#include "envpack/model/environment.hpp"

namespace envpack {

// The folder to pack: `prefix`, else the conda environment `name`, else the active one, else .venv.
std::string locate_environment(const std::string& prefix, const std::string& name);

bool is_environment(const std::string& folder);

// What an environment's files say about it. Runs nothing.
Environment identify_environment(const std::string& folder);

// Adds what only running it can tell: its interpreter's facts and its activation's variables.
Environment interrogate(Environment environment, Reporter& reporter);

constexpr std::string_view kCondaState = "conda-meta/state";
constexpr std::string_view kCondaVariables = "etc/conda/env_vars.d";

// Reads or runs these files of the environment, in order, as its activation would.
std::vector<ActivationStep> record_activation(const Environment& environment, const Strings& files,
                                              Reporter& reporter);
// Whether such a file is a JSON table of variables, and not a script.
bool declares_variables(std::string_view file);
// The existing folders that activation puts into a list such as PYTHONPATH.
Strings activated_folders(const Environment& environment, const std::string& name);
// LD_LIBRARY_PATH as it is once the packer's shell has activated the environment.
Strings library_path_of(const Environment& environment);

// The variables with which an environment's Python is run while packing.
Strings python_variables(const Environment& environment);

// Keys are in lower case.
std::map<std::string, std::string> parse_pyvenv_cfg(std::string_view text);

}  // namespace envpack
