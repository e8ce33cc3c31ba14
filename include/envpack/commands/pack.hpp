#pragma once

#include "envpack/acquire/acquire.hpp"
#include "envpack/collect/collect.hpp"
#include "envpack/commands/formats.hpp"
#include "envpack/encode/encode.hpp"

namespace envpack {

struct PackOptions {
  SourceSpec source;
  const Format* format = all_formats().data();
  std::vector<Pattern> patterns;
  Selection selection;
  ArrangeOptions arrangement;
  OutputOptions output;  // an empty path means the environment's name with `suffix`
  std::string suffix = "tar.gz";
  bool zip_symlinks = false;
  bool dry_run = false;
};

struct Packed {
  Layer layer;
  std::string source;
  std::string path;
  Placement placement;
  Published published{};  // empty after a dry run
};

Packed pack(PackOptions options, Reporter& reporter);

}  // namespace envpack
