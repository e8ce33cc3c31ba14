#pragma once

// The little that the launcher needs of a C library, which the host may not have.

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

namespace envpack::launch {

// Returns a negative error number on failure.
template <typename... Arguments>
long call(long number, Arguments... arguments) {
  const long given[6] = {(long)arguments...};
#if defined(__x86_64__)
  register long r10 asm("r10") = given[3], r8 asm("r8") = given[4], r9 asm("r9") = given[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(given[0]), "S"(given[1]), "d"(given[2]), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
#else
  register long x8 asm("x8") = number, x0 asm("x0") = given[0], x1 asm("x1") = given[1],
                   x2 asm("x2") = given[2], x3 asm("x3") = given[3], x4 asm("x4") = given[4],
                   x5 asm("x5") = given[5];
  asm volatile("svc 0"
               : "+r"(x0)
               : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
               : "memory");
  return x0;
#endif
}

inline std::size_t length_of(const char* text) {
  std::size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

// The rest of `text` after `start`, or null.
inline const char* after(const char* start, const char* text) {
  while (*start != 0) {
    if (*start++ != *text++) return nullptr;
  }
  return text;
}

inline bool has_any(const char* text, const char* characters) {
  for (; *text != 0; ++text) {
    for (const auto* c = characters; *c != 0; ++c) {
      if (*text == *c) return true;
    }
  }
  return false;
}

[[noreturn]] inline void fail(const char* path, const char* cause) {
  const auto say = [](const char* text) { call(SYS_write, 2, text, length_of(text)); };
  say("envpack: error: "), say(path), say(": "), say(cause), say("\n");
  while (true) call(SYS_exit_group, 127);
}

// Memory that is never freed, since the launcher is about to become another program.
class Arena {
 public:
  explicit Arena(std::size_t size)
      : next_(reinterpret_cast<char*>(call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
        end_(next_ + size) {
    if (reinterpret_cast<long>(next_) < 0) fail("the launcher", "is out of memory");
  }

  // The bytes are zero.
  char* take(std::size_t size) {
    if (size + 8 > static_cast<std::size_t>(end_ - next_)) fail("the launcher", "is out of memory");
    auto* taken = next_;
    next_ += (size + 7) / 8 * 8;
    return taken;
  }

  template <typename... Texts>
  char* join(Texts... texts) {
    char* const result = take((length_of(texts) + ...) + 1);
    char* end = result;
    const auto append = [&](const char* text) {
      while (*text != 0) *end++ = *text++;
    };
    (append(texts), ...);
    return result;
  }

  // A link's text, or null.
  char* read_link(const char* path) {
    constexpr int kLongest = 4096;
    auto* text = take(kLongest + 1);
    return call(SYS_readlinkat, AT_FDCWD, path, text, kLongest) > 0 ? text : nullptr;
  }

  // All before the last slash, or "." if there is none.
  char* folder_of(const char* path) {
    auto* folder = join(has_any(path, "/") ? "" : "./", path);
    auto* end = folder + length_of(folder);
    while (*end != '/') --end;
    *end = 0;
    return folder;
  }

 private:
  char* next_;
  char* end_;
};

inline bool exists(const char* path) {
  return call(SYS_faccessat, AT_FDCWD, path, 0) == 0;
}

inline bool is_executable(const char* path) {
  return call(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

// A whole file, mapped for reading. It is empty if it cannot be read.
class MappedFile {
 public:
  explicit MappedFile(const char* path)
      : descriptor_(call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)) {
    const long size = call(SYS_lseek, descriptor_, 0, SEEK_END);
    const long address =
        size > 0 ? call(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, descriptor_, 0) : -1;
    if (address < 0) return;
    bytes_ = reinterpret_cast<const char*>(address);
    size_ = static_cast<std::size_t>(size);
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (size_ > 0) call(SYS_munmap, bytes_, size_);
    if (descriptor_ >= 0) call(SYS_close, descriptor_);
  }

  long descriptor() const { return descriptor_; }
  std::size_t size() const { return size_; }
  // Null if the value does not lie within the file.
  template <typename T>
  const T* at(std::uint64_t offset) const {
    return offset <= size_ && sizeof(T) <= size_ - offset
               ? reinterpret_cast<const T*>(bytes_ + offset)
               : nullptr;
  }

 private:
  long descriptor_;
  const char* bytes_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace envpack::launch
