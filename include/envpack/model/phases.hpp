#pragma once

// The values that the phases of packing hand on. Each phase takes one and returns the next, so a
// wrong order does not compile:
//
//   acquire -> Source -> collect -> Inventory -> make_portable -> Image -> arrange -> Layer ->
//   encode

#include <set>

#include <memory>
#include "envpack/base/error.hpp"
#include "envpack/model/environment.hpp"
#include "envpack/model/file_facts.hpp"
#include "envpack/model/filter.hpp"
#include "envpack/model/manifest.hpp"

namespace envpack {

// What every phase may use.
struct Context {
  Reporter& reporter;
  unsigned threads;
  const Filter& filter;
  FileFacts& facts;
};

// The machines that will run the archive. With no glibc version they may be any Linux with glibc,
// and with kNoGlibc they have none.
struct Target {
  static constexpr std::string_view kNoGlibc = "0.0";

  std::string machine;
  std::string glibc{};
  std::string python{};
  std::string python_prefix{};  // set if they supply the interpreter
};

// Where the environment will lie.
struct Placement {
  std::string fixed_prefix{};  // its path on the executors, if that is known now
  std::string arcroot{};       // its folder within the archive
  std::string file_name{};     // the output's default name, if the product has one
};

// What survives being stored in an output format and extracted from it.
struct Storage {
  bool holds_symlinks = true;
  bool holds_hard_links = true;
  bool keeps_times = true;
};

struct Source {
  Environment environment;  // what its files say about it
  // Gives the same with what only running it can tell. It is separate so that it can run while the
  // files are being listed.
  std::function<Environment()> interrogate;
  std::shared_ptr<void> hold{};  // while this lives, nothing else changes a built environment
};

struct LeftOut {
  std::string path;
  std::string reason;
  std::uint64_t size = 0;
};

// The files that travel, and those that do not, as both an Inventory and an Image have them.
struct Payload {
  Environment environment;
  std::string python_prefix{};
  Tree tree{};
  std::vector<Package> packages{};
  std::vector<LeftOut> left_out{};
  Strings site_folders{};  // the tree's site-packages folders, the environment's own first
  Strings import_roots{};  // what the tree has of sys.path besides the standard library, in order

  const Package& package(int index) const { return packages[static_cast<std::size_t>(index)]; }
  // Removes an entry, with all below it, and records why.
  void leave_out(const std::string& path, const std::string& reason);
  // The names of the packages that own these paths; an unowned path stands for itself.
  Strings owners_of(const Strings& paths) const;
  bool bundles_python() const { return environment.python && python_prefix.empty(); }
};

// Every file is chosen, but still names the places that it knew on the packing host.
struct Inventory : Payload {
  std::map<std::string, std::string, std::less<>> mounts{};  // copied folders, and their places
  std::set<std::string, std::less<>> off_limits{};           // paths on disk that are never packed

  Strings wanted_libraries{};  // from outside, which no binary names
  std::map<std::string, std::string>
      opened_libraries{};  // those that code opens by name, and one module each

  // Where the tree would have a path on disk, by any spelling of the prefix or through any mount.
  std::optional<std::string> locate(std::string_view source) const;
};

// The environment as it works on the target, whatever it is then wrapped in.
struct Image : Payload {
  Platform platform{};
  std::map<std::string, std::string> glibc_needs{};  // for each binary, what the host must have
  Strings prefixes{};                                // those that its files hold
  bool has_stub = false;                             // which can rewrite those prefixes later
  Part part = Part::whole;
  std::string dependency_file{};
  // An application's files may name those of its dependencies, so it knows the image as it was.
  std::shared_ptr<const Payload> whole{};
};

// The members of one output, final to the last byte.
struct Layer {
  Description description;
  Tree tree;
  std::vector<LeftOut> left_out{};
  bool has_stub = false;
  std::string_view preamble{};             // a program that comes before the archive
  File scratch{};                          // a file in memory that some entries' contents refer to
  std::shared_ptr<const Payload> whole{};  // as in Image
  // For a container image: the layers that this one lies on, lowest first, and the command to run.
  std::vector<Layer> lower{};
  Strings entry_point{};
};

}  // namespace envpack
