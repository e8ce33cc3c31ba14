#pragma once

// What packing writes into each copy of the launcher, and how the launcher, its helper library and
// the stub talk to each other. The launcher has no C library, so this header includes nothing.

namespace envpack::launch {

// The settings take the place of this mark. They are records of a key's letter and a NUL-ended
// text.
constexpr char kSettingsMark[] = "envpack launcher settings";
constexpr unsigned kSettingsSize = 4096;

enum Key : char {
  kWayToRoot = 'r',      // from the launcher's folder
  kFolder = 'f',         // the launcher's folder, from the root
  kProgram = 'p',        // the real program's name in that folder
  kHostLoader = 'l',     // the loader that the program asks for
  kUsesView = 'v',       // present if the stub must first find or make a relocated view
  kCarriedLoader = 'c',  // the loader's name in the carried glibc, if there is one
  // These three have a library's name and then symbol versions, separated by spaces.
  kGlibcNeed = 'g',       // the carried glibc is used unless the host's library defines them all
  kBundledRuntime = 'b',  // the host's library is used if it defines them all, and more
  kOptionalNeed = 'o',    // like kGlibcNeed, but only for the libraries that kOptional names
  kOptional = 'x',        // a library to take from the host if the bundled one cannot load
  kPreload = 'a',         // a library of the archive that activation puts on LD_PRELOAD
  kForChildVenv = 'e',    // a library that a venv made from the archive must load from the view
};

constexpr char kGlibcFolder[] = "lib/envpack/glibc";
constexpr char kHelper[] = "lib/envpack/launch-helper.so";
constexpr char kStub[] = "bin/envpack-unpack";

// The launcher adds these as the last variables, and the next program in line removes them.
constexpr char kAskForView[] = "_ENVPACK_LAUNCHER=";  // to the stub: the launcher's path
constexpr char kUseRoot[] = "_ENVPACK_ROOT=";         // from the stub: the folder to run from
// To the helper, before the loader's variables: the address of the original first argument, with a
// letter for each four bits, lowest first. Programs that set their title write over that very text.
constexpr char kFirstArgument[] = "_ENVPACK_ARGV0=";

}  // namespace envpack::launch
