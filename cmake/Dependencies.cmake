# Everything is linked statically or is header-only, except that ISA-L may be shared: Debian has
# no static build of it, and only cmake/build makes one.

set(envpack_install_hint "On Debian or Ubuntu, cmake/install-packages installs what is needed.")

foreach(header CLI/CLI.hpp fmt/format.h spdlog/logger.h nlohmann/json.hpp toml++/toml.h)
  string(MAKE_C_IDENTIFIER "HEADER_${header}" found)
  find_path(${found} ${header})
  if(NOT ${found})
    message(FATAL_ERROR "${header} is missing. ${envpack_install_hint}")
  endif()
  include_directories(SYSTEM ${${found}})
endforeach()

set(ENVPACK_LIBRARIES)
foreach(name archive deflate xxhash zstd lzma bz2 z nettle)
  find_library(LIBRARY_${name} lib${name}.a)
  if(NOT LIBRARY_${name})
    message(FATAL_ERROR "lib${name}.a is missing. ${envpack_install_hint}")
  endif()
  list(APPEND ENVPACK_LIBRARIES ${LIBRARY_${name}})
endforeach()

find_library(ISAL_LIBRARY isal)
if(NOT ISAL_LIBRARY)
  message(FATAL_ERROR "ISA-L is missing. ${envpack_install_hint}")
endif()

find_package(Threads REQUIRED)
list(APPEND ENVPACK_LIBRARIES Threads::Threads)
