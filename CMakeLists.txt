cmake_minimum_required(VERSION 3.22)
project(envpack VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Relocatable archives of Python environments")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(ENVPACK_TESTS "Build the unit tests" ON)
option(ENVPACK_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(ENVPACK_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Embed.cmake)
include(cmake/Launcher.cmake)

# Each layer is a folder of src/, followed by the layers that it may use.
envpack_layer(base)
envpack_layer(model base)
envpack_layer(manifest model)
envpack_layer(syntax model)
envpack_layer(elf model)
envpack_layer(prefix model)
envpack_layer(gzip manifest)
envpack_layer(unpack gzip prefix elf)
# The phases of packing. They hand on the values of model/phases.hpp, and need not know each other.
envpack_layer(acquire syntax unpack)
envpack_layer(collect acquire)
envpack_layer(portable syntax elf prefix)
envpack_layer(arrange syntax elf manifest)
envpack_layer(encode unpack)
envpack_layer(commands collect portable arrange encode)
# The stub never compresses, and could not link a shared ISA-L.
target_link_libraries(envpack_gzip INTERFACE
                      $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,envpack-unpack>>:${ISAL_LIBRARY}>)

# The stub runs on any Linux host, so it is static. A sanitized one cannot be.
add_executable(envpack-unpack src/stub/main.cpp src/stub/cache.cpp src/stub/view.cpp)
target_link_libraries(envpack-unpack PRIVATE envpack_unpack)
target_link_options(envpack-unpack PRIVATE -s)
if(NOT ENVPACK_SANITIZE)
  target_link_options(envpack-unpack PRIVATE -static)
endif()
envpack_use_common_settings(envpack-unpack)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS src/*.py src/*.sh src/*.fish src/*.csh)
list(FILTER scripts EXCLUDE REGEX /src/python/envpack/[^/]*$)
envpack_embed(envpack_assets ${scripts} envpack-unpack "${PROJECT_BINARY_DIR}/launcher"
              "${PROJECT_BINARY_DIR}/launch-helper.so")

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(envpack ${cli_sources})
target_link_libraries(envpack PRIVATE envpack_commands envpack_assets)
target_link_options(envpack PRIVATE -static-libstdc++ -static-libgcc)
if(ISAL_LIBRARY MATCHES "\\.a$" AND NOT ENVPACK_SANITIZE)
  target_link_options(envpack PRIVATE -static)
endif()
envpack_use_common_settings(envpack)

include(cmake/Packaging.cmake)
if(ENVPACK_TESTS OR ENVPACK_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
