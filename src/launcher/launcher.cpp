// Stands in the place of a program of the archive, and starts it with what this host calls for: a
// relocated view, the carried glibc, or the host's newer C++ runtime. It uses no C library and has
// no relocations, so it runs on any Linux.

#include "envpack/model/launch_settings.hpp"
#include "start_loader.hpp"

// Packing finds this text, and writes the settings over it.
extern "C" {
char envpack_settings[envpack::launch::kSettingsSize] = "envpack launcher settings";
}

namespace envpack::launch {
namespace {

constexpr char kNeedsGlibc[] = "needs glibc, which this host lacks; pack with --target alpine";

template <typename Visit>
void each_setting(Key key, Visit visit) {
  for (const char* record = envpack_settings; *record != 0; record += length_of(record) + 1) {
    if (*record == key) visit(record + 1);
  }
}

// Null if there is none.
const char* setting(Key key) {
  const char* found = nullptr;
  each_setting(key, [&](const char* text) { found = text; });
  return found;
}

class Launch {
 public:
  explicit Launch(const char** stack)
      : arguments_(stack + 1), count_(reinterpret_cast<std::size_t>(stack[0])) {
    const char** given = arguments_ + count_ + 1;
    std::size_t count = 0;
    while (given[count] != nullptr) ++count;
    facts_ = reinterpret_cast<Elf64_auxv_t*>(given + count + 1);
    variables_ = reinterpret_cast<const char**>(arena_.take((count + 8) * sizeof(char*)));
    for (; *given != nullptr; ++given) {
      const auto* root = after(kUseRoot, *given);
      if (root != nullptr) chosen_root_ = root;
      if (root == nullptr) variables_[variable_count_++] = *given;
    }
  }

  [[noreturn]] void run() {
    if (count_ == 0) fail("the launcher", "was started without a name");
    const auto* self = find_self();
    if (chosen_root_ != nullptr) {
      root_ = chosen_root_;
      folder_ = arena_.join(root_, "/", setting(kFolder));
    } else {
      folder_ = arena_.folder_of(self);
      root_ = arena_.join(folder_, "/", setting(kWayToRoot));
      if (setting(kUsesView) != nullptr) ask_stub_for_view(self);
    }
    const auto* program = arena_.join(folder_, "/", setting(kProgram));
    const bool carries = setting(kCarriedLoader) != nullptr && !host_has(kGlibcNeed);
    // The kernel would give a linked program its target's folder as $ORIGIN, and so leave the view.
    // The loader also runs a program whose mode a zip extractor has lost.
    const bool maps_loader =
        carries || arena_.read_link(program) != nullptr || !is_executable(program);
    const auto* preloads = choose_preloads(carries);
    if (maps_loader || *preloads != 0) tell_loader(preloads, carries, maps_loader);
    if (!maps_loader) {
      const long error = call(SYS_execve, program, arguments_, variables_);
      fail(program, error == -2 && exists(program) ? kNeedsGlibc : "cannot be run");
    }
    if (!carries && !exists(setting(kHostLoader))) fail(program, kNeedsGlibc);
    // The count of arguments lies just before them, and its place takes the loader's name.
    arguments_[-1] = carries ? arena_.join(root_, "/", kGlibcFolder, "/", setting(kCarriedLoader))
                             : setting(kHostLoader);
    arguments_[0] = program;
    start_loader(arguments_[-1], arguments_ - 1, variables_, facts_);
  }

 private:
  const char* value_of(const char* start) const {
    const char* value = "";
    for (std::size_t i = 0; i < variable_count_; ++i) {
      if (const auto* rest = after(start, variables_[i])) value = rest;
    }
    return value;
  }

  const char* follow_links(const char* path) {
    for (int links = 0; const auto* text = arena_.read_link(path); ++links) {
      if (links == 40) fail(path, "is a link that loops");
      path = *text == '/' ? text : arena_.join(arena_.folder_of(path), "/", text);
    }
    return path;
  }

  // The launcher's own path in the archive. "venv --copies" copies it away from there, and writes
  // where it came from into pyvenv.cfg.
  const char* find_self() {
    const char* self = arena_.read_link("/proc/self/exe");
    for (auto* fact = facts_; self == nullptr && fact->a_type != AT_NULL; ++fact) {
      if (fact->a_type != AT_EXECFN) continue;
      self = follow_links(reinterpret_cast<const char*>(fact->a_un.a_val));
      auto* current = arena_.take(4096);
      if (*self != '/' && call(SYS_getcwd, current, 4095) > 0)
        self = arena_.join(current, "/", self);
    }
    if (exists(arena_.join(arena_.folder_of(self), "/", setting(kProgram)))) return self;
    const MappedFile file(arena_.join(arena_.folder_of(self), "/../pyvenv.cfg"));
    auto* text = arena_.take(file.size() + 1);
    for (std::size_t i = 0; i < file.size(); ++i)
      text[i] = *file.at<char>(i) == '\n' ? '\0' : *file.at<char>(i);
    for (const char* line = text; line < text + file.size(); line += length_of(line) + 1) {
      if (const auto* home = after("home = ", line))
        return follow_links(arena_.join(home, "/python"));
    }
    fail(self, "is a launcher that was copied away from its program; make a link to it instead");
  }

  // The stub starts this launcher again, and says where to run from. If the stub cannot run, the
  // program starts from the tree as it is.
  void ask_stub_for_view(const char* self) {
    variables_[variable_count_] = arena_.join(kAskForView, self);
    call(SYS_execve, arena_.join(root_, "/", kStub), arguments_, variables_);
    variables_[variable_count_] = nullptr;
  }

  bool host_has(Key needs) {
    bool has_all = exists(setting(kHostLoader));
    each_setting(needs, [&](const char* record) {
      has_all =
          has_all && compare_versions(find_on_host(arena_, record), record) != Versions::lacks_some;
    });
    return has_all;
  }

  // The loader splits its lists at these characters, but not within what $ORIGIN expands to.
  const char* in_list(const char* path) {
    return arena_.join(
        has_any(root_, ":; $") ? arena_.join("$ORIGIN/", setting(kWayToRoot)) : root_, "/", path);
  }

  const char* choose_preloads(bool carries) {
    const char* list = "";
    const auto add = [&](const char* path) {
      list = *path != 0 ? arena_.join(list, ":", path) : list;
    };
    if (*value_of("ENVPACK_NO_HOOK=") == 0)
      each_setting(kPreload, [&](const char* path) { add(in_list(path)); });
    // A host library with its own search path would otherwise load the host's old parts of glibc.
    for (const auto* name =
             "libpthread.so.0\0libdl.so.2\0librt.so.1\0libm.so.6\0libutil.so.1\0libresolv.so.2\0";
         carries && *name != 0; name += length_of(name) + 1) {
      add(in_list(arena_.join(kGlibcFolder, "/", name)));
    }
    // The host's own libraries, such as a GPU driver, may need all that its runtime has.
    each_setting(kBundledRuntime, [&](const char* record) {
      const auto* path = find_on_host(arena_, record);
      if (compare_versions(path, record) == Versions::has_more) add(path);
    });
    if (!carries && setting(kOptional) != nullptr && !host_has(kOptionalNeed))
      each_setting(kOptional, [&](const char* name) { add(find_on_host(arena_, name)); });
    // Python finds its standard library through the venv's settings, and so in the tree.
    if (chosen_root_ != nullptr && after(chosen_root_, arguments_[0]) == nullptr)
      each_setting(kForChildVenv, [&](const char* path) { add(in_list(path)); });
    return list;
  }

  // The loader obeys the last variable of each name. The helper then removes these again.
  void tell_loader(const char* preloads, bool carries, bool maps_loader) {
    const auto* users_preloads = value_of("LD_PRELOAD=");
    const auto* users_folders = value_of("LD_LIBRARY_PATH=");
    const char** next = variables_ + variable_count_;
    auto* letters = arena_.take(17);
    auto address = maps_loader ? reinterpret_cast<std::uintptr_t>(arguments_[0]) : 0;
    for (auto* c = letters; address != 0; address /= 16)
      *c++ = static_cast<char>('a' + address % 16);
    *next++ = arena_.join(kFirstArgument, letters);
    *next++ = arena_.join("LD_PRELOAD=", in_list(kHelper), ":", users_preloads, preloads);
    if (!carries) return;
    // The carried loader knows another system's folders, and learns of this one's from the cache.
    *next++ = arena_.join("LD_LIBRARY_PATH=", in_list(kGlibcFolder), *users_folders != 0 ? ":" : "",
                          users_folders, exists("/etc/ld.so.cache") ? "" : ":/lib64:/usr/lib64");
    *next++ = arena_.join("GCONV_PATH=", root_, "/", kGlibcFolder, "/gconv");
  }

  Arena arena_{16 << 20};
  const char** arguments_;
  std::size_t count_;
  const char** variables_ = nullptr;  // a copy, with room for more
  std::size_t variable_count_ = 0;
  Elf64_auxv_t* facts_ = nullptr;
  const char* chosen_root_ = nullptr;  // by the stub
  const char* root_ = nullptr;
  const char* folder_ = nullptr;
};

}  // namespace
}  // namespace envpack::launch

extern "C" [[noreturn, gnu::used]] void envpack_start(const char** stack) {
  envpack::launch::Launch(stack).run();
}

#if defined(__x86_64__)
asm(".text; .globl _start; _start: mov %rsp, %rdi; call envpack_start");
#else
asm(".text; .globl _start; _start: mov x0, sp; bl envpack_start");
#endif
