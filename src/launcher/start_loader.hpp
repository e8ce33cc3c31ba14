#pragma once

// Starts ld.so within this process, as the kernel would. Unlike execve(), that keeps /proc/self/exe
// and the process's name, by which programs find and restart themselves.

#include "host_library.hpp"

namespace envpack::launch {

// Maps the loader's segments, and returns the address that its own addresses count from.
inline std::uint64_t map_segments(const char* path, const MappedFile& file, std::uint64_t page) {
  const auto* header = header_of(file);
  const auto* segments = header != nullptr ? file.at<Elf64_Phdr>(header->e_phoff) : nullptr;
  if (segments == nullptr)
    fail(path, "is missing or damaged, and the program cannot start without it");
  const auto map = [&](std::uint64_t address, std::uint64_t size, int protection, int flags,
                       long descriptor, std::uint64_t offset) {
    const long result =
        call(SYS_mmap, address, size, protection, flags | MAP_PRIVATE, descriptor, offset);
    if (result < 0) fail(path, "cannot be mapped; its file system may forbid programs to run");
    return static_cast<std::uint64_t>(result);
  };
  std::uint64_t size = 0;
  for (const auto* s = segments; s < segments + header->e_phnum; ++s) {
    if (s->p_type == PT_LOAD) size = s->p_vaddr + s->p_memsz;
  }
  const auto base = map(0, size, PROT_NONE, MAP_ANONYMOUS, -1, 0);
  for (const auto* s = segments; s < segments + header->e_phnum; ++s) {
    if (s->p_type != PT_LOAD) continue;
    const int protection = PROT_READ | ((s->p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                           ((s->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    const auto skew = s->p_vaddr % page;
    const auto start = base + s->p_vaddr - skew;
    // Zero pages go first, for the part that the file does not hold, and the file's own go over
    // them.
    map(start, skew + s->p_memsz, protection, MAP_FIXED | MAP_ANONYMOUS, -1, 0);
    map(start, skew + s->p_filesz, protection, MAP_FIXED, file.descriptor(), s->p_offset - skew);
    for (auto at = start + skew + s->p_filesz; s->p_memsz > s->p_filesz && at % page != 0; ++at)
      *reinterpret_cast<volatile char*>(at) = 0;
  }
  return base;
}

// `arguments` and `variables` end with null, and `facts` is the kernel's auxiliary vector.
[[noreturn]] inline void start_loader(const char* path, const char** arguments,
                                      const char** variables, Elf64_auxv_t* facts) {
  std::uint64_t page = 4096;
  std::size_t words = 3;
  for (auto* fact = facts; fact->a_type != AT_NULL; ++fact, words += 2) {
    if (fact->a_type == AT_PAGESZ) page = fact->a_un.a_val;
  }
  std::uint64_t entry = 0;
  {
    const MappedFile file(path);
    const auto base = map_segments(path, file, page);
    const auto* header = header_of(file);
    entry = base + header->e_entry;
    for (auto* fact = facts; fact->a_type != AT_NULL; ++fact) {
      if (fact->a_type == AT_PHDR) fact->a_un.a_val = base + header->e_phoff;
      if (fact->a_type == AT_PHNUM) fact->a_un.a_val = header->e_phnum;
      if (fact->a_type == AT_ENTRY) fact->a_un.a_val = entry;
    }
  }
  std::size_t count = 0;
  while (arguments[count] != nullptr) ++count;
  for (const auto** variable = variables; *variable != nullptr; ++variable) ++words;

  // A process starts with the count of arguments, and then those three lists, on top of its stack.
  auto* const stack =
      static_cast<std::uint64_t*>(__builtin_alloca_with_align((words + count + 4) * 8, 128));
  auto* next = stack;
  const auto push_list = [&](const char** list) {
    do *next++ = reinterpret_cast<std::uint64_t>(*list);
    while (*list++ != nullptr);
  };
  *next++ = count;
  push_list(arguments);
  push_list(variables);
  do {
    *next++ = facts->a_type;
    *next++ = facts->a_un.a_val;
  } while (facts++->a_type != AT_NULL);
#if defined(__x86_64__)
  asm volatile("mov %0, %%rsp; xor %%edx, %%edx; jmp *%1" : : "S"(stack), "a"(entry) : "memory");
#else
  asm volatile("mov x1, %1; mov sp, %0; mov x0, xzr; br x1"
               :
               : "r"(stack), "r"(entry)
               : "x0", "x1", "memory");
#endif
  __builtin_unreachable();
}

}  // namespace envpack::launch
