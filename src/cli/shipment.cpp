#include "shipment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "envpack/base/path.hpp"
#include "envpack/base/process.hpp"

namespace envpack {
namespace {

std::string escaped(std::string_view text, char quote) {
  return printable(
      replace_all(replace_all(text, "\\", "\\\\"), {&quote, 1}, std::string{'\\', quote}));
}

// The user may have a folder of the usual name, even the environment itself.
std::string free_folder_name() {
  const bool is_taken = exists("environment") && !exists(join("environment", layout::kManifest));
  return is_taken ? "packed-environment" : "environment";
}

std::string own_command() {
  const auto self = real_path("/proc/self/exe").value_or("envpack");
  return real_path(find_program("envpack", variable("PATH")).value_or("")) == self ? "envpack"
                                                                                   : self;
}

std::string operand(const std::string& path) {
  return shell_word(path.starts_with('-') ? "./" + path : path);
}

}  // namespace

Shipment shipment_of(const Packed& packed, const Arguments& arguments) {
  const auto& format = *arguments.pack.format;
  const auto& placement = packed.placement;
  const auto path = packed.path == "-" ? "env." + arguments.pack.suffix : packed.path;
  const auto extra = packed.dependencies ? packed.dependencies->path : "";
  if (format.product->delivery == Delivery::imported) return {.modules = path};
  if (packed.layer.description.python.empty() || !arguments.pack.arrangement.entry_point.empty())
    return {};
  if (!placement.fixed_prefix.empty())
    return {.python = join(placement.fixed_prefix, layout::kPython)};
  if (format.product->delivery == Delivery::run)
    return {.program = path, .extra = extra, .python = "./" + std::string(name_of(path))};
  const auto python = join(placement.arcroot, layout::kPython);
  if (format.codec->is_folder) return {.python = join(absolute_path(path), python)};
  if (!format.spark_unpacks) return {};
  if (format_of_path(path) != &format) {
    return {.obstacle =
                "Spark and YARN go by the suffix, and do not unpack a file of this name; "
                "end it with ." +
                std::string(format.name())};
  }
  const auto folder = free_folder_name();
  return {.archive = path, .extra = extra, .folder = folder, .python = join("./" + folder, python)};
}

Strings commands_for_this_machine(const Shipment& shipment) {
  if (!shipment.archive.empty()) {
    return {fmt::format("{} unpack --force {}{} {}", shell_word(own_command()),
                        shipment.extra.empty() ? "" : "--application-only ",
                        operand(shipment.archive), shipment.folder)};
  }
  if (shipment.program.empty() ||
      canonical_path(join(parent_of(shipment.program), ".")) == canonical_path("."))
    return {};
  const bool would_lose_file =
      exists(shipment.python) && !std::filesystem::is_symlink(shipment.python);
  // The commands may be pasted in the program's own folder, where ln would fail.
  return {fmt::format("test {0} -ef {1} || ln -s {2} {0} .", operand(shipment.program),
                      shell_word(shipment.python), would_lose_file ? "--backup=numbered" : "-f")};
}

std::string as_uri(const std::string& path) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("/._-+~", std::string(1, static_cast<char>(c)));
  };
  if (is_url(path) || (std::ranges::all_of(path, is_plain) && !path.starts_with('-'))) return path;
  std::string uri = "file://";
  for (const unsigned char c : absolute_path(path)) {
    uri += is_plain(c) ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string shell_word(std::string_view text) {
  return printable(text) == text ? shell_quote(text) : "$'" + escaped(text, '\'') + "'";
}

std::string python_word(std::string_view text) {
  return '"' + escaped(text, '"') + '"';
}

}  // namespace envpack
