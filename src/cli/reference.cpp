#include "reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "arguments.hpp"
#include "completions.hpp"

namespace envpack {
namespace {

constexpr auto kVariables = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"VIRTUAL_ENV, CONDA_PREFIX", "The environment to pack when none is given, in this order"},
    {"SOURCE_DATE_EPOCH", "The modification time of every packed file"},
    {"NO_COLOR, CI", "If set: no colour; and plain lines instead of a progress bar"},
    {"ENVPACK_NO_HOOK", "On an executor, if set: bin/python sets no variables"},
    {"ENVPACK_NO_VIEW", "On an executor, if set: conda's programs run from the tree as it is"},
    {"ENVPACK_CACHE", "The cache's folder, on an executor and on the packing host"},
    {"ENVPACK_PREFIX", "For bin/activate: the environment's folder, where the shell cannot tell"},
});
constexpr std::string_view kExitStatus =
    "0 on success, 1 on failure and 2 for a usage error. diff exits 0 if nothing differs, 1 if "
    "something does, and 2 if it cannot tell.";

std::string usage_of(const CommandSpec& command) {
  auto usage = fmt::format("envpack {}[OPTIONS]", command.name.empty() ? "" : command.name + ' ');
  for (const auto& option : command.options)
    usage += option.flags.empty() ? ' ' + option.value : "";
  return usage;
}

std::string heading_of(const OptionSpec& option) {
  return std::string(trim(fmt::format("{} {}", fmt::join(option.flags, ", "), option.value)));
}

std::string markdown(const Specs& specs) {
  std::string text = "# Command reference\n\n`envpack generate markdown` writes this page.\n";
  for (const auto& command : specs) {
    text += fmt::format("\n## `{}`\n\n{}.\n\n| Option | Meaning |\n|---|---|\n", usage_of(command),
                        command.help);
    for (const auto& option : command.options)
      text += fmt::format("| `{}` | {} |\n", heading_of(option), option.help);
  }
  text += "\n## Variables\n\n| Variable | Meaning |\n|---|---|\n";
  for (const auto& [name, meaning] : kVariables)
    text += fmt::format("| `{}` | {} |\n", name, meaning);
  return text + fmt::format("\n## Exit status\n\n{}\n", kExitStatus);
}

std::string man(const Specs& specs) {
  const auto roff = [](std::string_view text) { return "\\&" + replace_all(text, "-", "\\-"); };
  auto text =
      fmt::format(".TH ENVPACK 1 \"\" \"envpack {}\"\n.SH NAME\nenvpack \\- {}\n.SH COMMANDS\n",
                  ENVPACK_VERSION, specs[0].help);
  for (const auto& command : specs) {
    text += fmt::format(".SS \"{}\"\n{}.\n", roff(usage_of(command)), roff(command.help));
    for (const auto& option : command.options)
      text += fmt::format(".TP\n.B {}\n{}.\n", roff(heading_of(option)), roff(option.help));
  }
  text += ".SH ENVIRONMENT\n";
  for (const auto& [name, meaning] : kVariables)
    text += fmt::format(".TP\n.B {}\n{}.\n", name, roff(meaning));
  return text + fmt::format(".SH EXIT STATUS\n{}\n", kExitStatus);
}

struct Generator {
  std::string_view kind;
  std::string (*generate)(const Specs&);
};

constexpr auto kGenerators = std::to_array<Generator>({{"bash", bash_completions},
                                                       {"zsh", zsh_completions},
                                                       {"fish", fish_completions},
                                                       {"man", man},
                                                       {"markdown", markdown}});

}  // namespace

Strings reference_kinds() {
  Strings kinds;
  for (const auto& generator : kGenerators) kinds.emplace_back(generator.kind);
  return kinds;
}

std::string generate_reference(const std::string& kind) {
  return std::ranges::find(kGenerators, kind, &Generator::kind)->generate(command_specs());
}

}  // namespace envpack
