#include <dlfcn.h>

#include "envpack/base/process.hpp"
#include "envpack/elf/edit.hpp"
#include "support.hpp"

namespace envpack {
namespace {

Outcome run(Strings arguments, std::string input = {}) {
  return Process({.arguments = std::move(arguments),
                  .variables = {"PATH=/usr/bin:/bin"},
                  .input = std::move(input)})
      .wait();
}

std::string build(const std::string& output, const std::string& source, Strings flags) {
  flags.insert(flags.begin(), {"/usr/bin/gcc", "-g", "-fPIC", "-xc", "-", "-xnone", "-o", output});
  const auto outcome = run(flags, source);
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  return output;
}

// A program needs a library that needs another. Both get random edits, one after another, and each
// result must satisfy readelf and run.
TEST(Elf, EditedFilesSatisfyReadelfAndRun) {
  const Scratch scratch;
  const auto base =
      build(scratch.write("lib/libbase.so", ""), "int base() { return 40; }", {"-shared"});
  const auto search = "-L" + scratch.path("lib");
  const std::vector<Strings> kinds{{"-pie"},
                                   {"-no-pie", "-Wl,--spare-dynamic-tags=1"},
                                   {"-Wl,-rpath,/some/long/old/path/lib"},
                                   {"-Wl,--disable-new-dtags,-rpath,/x", "-Wl,-z,now"}};
  for (unsigned seed = 0; seed < 8; ++seed) {
    Random random(seed);
    auto library_flags =
        Strings{"-shared", base, kinds[seed % 4].back() == "-pie" ? "-O1" : kinds[seed % 4].back()};
    build(scratch.path("lib/libuser.so"), "int base(); int user() { return base() + 2; }",
          library_flags);
    auto flags = kinds[seed % 4];
    flags.insert(flags.end(), {search, "-luser"});
    build(scratch.write("bin/tool", ""),
          "int user(); char spare[99999]; int main() { return user() + spare[7]; }", flags);
    for (int edit = 0; edit < 3; ++edit) {
      for (const auto* name : {"lib/libuser.so", "bin/tool"}) {
        Content content(read_file(scratch.path(name)));
        if (random.below(3) == 0)
          content.apply(
              strip_debug(ContentReader(content), read_elf(ContentReader(content)).value()));
        const Strings folders{"$ORIGIN/../lib" +
                              std::string(random.below(2) * random.below(300), '/')};
        content.apply(set_search_path(ContentReader(content),
                                      read_elf(ContentReader(content)).value(), folders,
                                      {{base, "libbase.so"}}));
        EXPECT_EQ(read_elf(ContentReader(content)).value().search_path(), folders);
        const auto report =
            run({"/usr/bin/readelf", "--all", "--wide", scratch.write(name, read_all(content))});
        EXPECT_EQ(report.errors, "") << seed;
        const auto text = report.output.read_all();
        EXPECT_TRUE(contains(text, "Library rpath: [" + folders[0] + "]") &&
                    !contains(text, "RUNPATH") && !contains(text, base));
      }
      ASSERT_EQ(run({scratch.path("bin/tool")}).status, 42) << seed;
    }
  }
}

TEST(Elf, StrippingRemovesDebugSectionsOnly) {
  const Scratch scratch;
  Content content(read_file(build(scratch.path("tool"), "int main() { return 7; }", {})));
  const auto size = content.size();
  content.apply(strip_debug(ContentReader(content), read_elf(ContentReader(content)).value()));
  EXPECT_LT(content.size(), size);
  const auto path = scratch.write("tool", read_all(content));
  EXPECT_FALSE(contains(run({"/usr/bin/readelf", "-S", path}).output.read_all(), ".debug_"));
  EXPECT_EQ(run({path}).status, 7);
}

TEST(Elf, AForwardingLibraryOffersTheRealOnesSymbols) {
  const Scratch scratch;
  const auto real = Content::of_file(
      build(scratch.path("libreal.so.1"), "int answer() { return 42; }", {"-shared"}));
  const auto alias = scratch.write(
      "libalias.so",
      forwarding_library(read_elf(ContentReader(real)).value(), "libreal.so.1", "$ORIGIN"));
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(alias.c_str(), RTLD_NOW), dlclose);
  ASSERT_NE(library, nullptr) << dlerror();
  EXPECT_EQ(reinterpret_cast<int (*)()>(dlsym(library.get(), "answer"))(), 42);
}

}  // namespace
}  // namespace envpack
