#pragma once

// The fourth phase: a product arranges the image into what its users expect of it.

#include "envpack/model/phases.hpp"

namespace envpack {

struct Parcel {
  std::string root = "/opt/cloudera/parcels";
  std::string name{};     // by default the environment's
  std::string version{};  // by default the date
  std::string distro = "el7";
};

struct ArrangeOptions {
  Storage storage{};
  Target target{};
  Placement placement{};
  Parcel parcel{};
  std::string entry_point{};
  std::optional<std::int64_t> epoch{};  // the time of every file
  bool has_base = false;                // a container image lies on another
  bool compile = false;                 // add the bytecode that is missing
  std::string bytecode_cache{};         // a folder that keeps it for the next pack, or ""
};

// How a product reaches the executors, which decides the settings that the summary prints.
enum class Delivery : std::uint8_t { extracted, run, imported, pulled };

struct Product {
  Layer (*arrange)(Image, const ArrangeOptions&, const Context&);
  Delivery delivery = Delivery::extracted;
  std::string_view unusable_options = "--entry-point";
  // For a product that dictates its own place. It is called first, with the environment's name.
  void (*choose_place)(ArrangeOptions&, const std::string&) = nullptr;
};

extern const Product kArchive;
extern const Product kExecutable;
extern const Product kContainer;
extern const Product kParcel;
extern const Product kPyFiles;

}  // namespace envpack
