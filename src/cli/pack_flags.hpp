#pragma once

#include <set>
#include <string>

#include <array>
#include "arguments.hpp"

namespace envpack {

// The systems that --target knows.
struct System {
  std::string_view name;
  std::string_view glibc;
};

constexpr auto kSystems = std::to_array<System>({
    {"alpine", Target::kNoGlibc},
    {"amazonlinux2", "2.26"},
    {"amazonlinux2023", "2.34"},
    {"rhel7", "2.17"},
    {"rhel8", "2.28"},
    {"rhel9", "2.34"},
    {"ubuntu18.04", "2.27"},
    {"ubuntu20.04", "2.31"},
    {"ubuntu22.04", "2.35"},
    {"ubuntu24.04", "2.39"},
    {"debian10", "2.28"},
    {"debian11", "2.31"},
    {"debian12", "2.36"},
    {"debian13", "2.41"},
});

// What the command line says about packing that is not yet in the form of PackOptions.
struct PackFlags {
  std::string format = "infer";
  std::string system;
  std::set<std::string> given;  // the long names of the options used
};

// Infers the format and checks the options against each other. Returns the usage error, or "".
std::string complete_pack_options(const PackFlags& flags, Arguments& arguments);

}  // namespace envpack
