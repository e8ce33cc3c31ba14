add_compile_definitions(FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL ENVPACK_VERSION="${PROJECT_VERSION}")
# fmt then leaves out C++ locales, which would be a quarter of the stub in every archive.
add_compile_definitions("FMT_STATIC_THOUSANDS_SEPARATOR=','")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
add_link_options(-Wl,--gc-sections)
if(ENVPACK_SANITIZE)
  add_compile_options(-fsanitize=${ENVPACK_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=${ENVPACK_SANITIZE})
endif()
if(ENVPACK_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# One precompiled header serves every target, and halves the build's time.
function(envpack_use_common_settings target)
  if(target STREQUAL "envpack_base")
    target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map> <memory>
                              <mutex> <optional> <set> <string> <vector> <fmt/format.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM envpack_base)
  endif()
endfunction()

# A static library for one folder of src/. Its public headers are reached through a link in a folder
# of its own, so a layer that includes a header of one that it may not use fails to compile.
function(envpack_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${layer}/*.cpp")
  add_library(envpack_${layer} STATIC ${sources})
  set(headers "${PROJECT_BINARY_DIR}/layers/${layer}")
  file(MAKE_DIRECTORY "${headers}/envpack")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/envpack/${layer}" "${headers}/envpack/${layer}" SYMBOLIC)
  target_include_directories(envpack_${layer} PUBLIC "${headers}" PRIVATE "${PROJECT_SOURCE_DIR}/src/${layer}")
  list(TRANSFORM ARGN PREPEND envpack_)
  target_link_libraries(envpack_${layer} PUBLIC ${ARGN} ${ENVPACK_LIBRARIES})
  envpack_use_common_settings(envpack_${layer})
endfunction()
