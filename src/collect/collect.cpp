#include <future>

#include "privacy/privacy.hpp"
#include "resolve/resolve.hpp"
#include "scan/packages.hpp"
#include "scan/selection.hpp"

namespace envpack {
namespace {

// Packages are read once links are followed, since uv may install every file as a link, and before
// projects are copied, since they tell which projects are editable.
void add_everything_in_use(Survey& survey, const Selection& selection) {
  resolve_interpreter(survey);
  resolve_runtime_data(survey);
  resolve_links(survey);
  read_packages(survey);
  if (selection.ignore_editables) leave_out_editables(survey);
  resolve_search_path(survey);
  check_requirements(survey);
}

// Bytecode, variables and links come last, since each depends on which other files stay.
void remove_what_stays_out(Survey& survey, const Selection& selection) {
  withhold_private_files(survey);
  apply_selection(survey, selection);
  withhold_private_content(survey, selection.included_variables);
  prune_links(survey);
}

}  // namespace

Inventory collect(Source source, const Selection& selection, const Target& target,
                  const Context& context) {
  Survey survey{{{std::move(source.environment), target.python_prefix}}, context};
  survey.off_limits.insert(selection.outputs.begin(), selection.outputs.end());
  survey.wanted_libraries = selection.libraries;
  auto answers = std::async(std::launch::async, source.interrogate);
  scan_environment(survey);
  survey.environment = answers.get();

  add_everything_in_use(survey, selection);
  remove_what_stays_out(survey, selection);
  if (!survey.environment.lock_file.empty()) refuse_edited_files(survey);
  classify_files(survey);
  strip_binaries(survey, selection.slim);
  if (survey.bundles_python()) find_opened_libraries(survey);
  return std::move(static_cast<Inventory&>(survey));
}

}  // namespace envpack
