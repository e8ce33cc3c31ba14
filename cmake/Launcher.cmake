# The launcher and its helper library run where there is no C library, or one of any age. They are
# built by hand, since the project's usual options, such as sanitizers, would link to one.
file(GLOB launcher_headers src/launcher/*.hpp include/envpack/model/launch_settings.hpp)
function(envpack_freestanding name source)
  add_custom_command(
    OUTPUT "${PROJECT_BINARY_DIR}/${name}"
    COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -Os -Wall -Wextra -s -nostdlib -ffreestanding -fno-exceptions -fno-rtti
            -fno-stack-protector -fno-asynchronous-unwind-tables -fvisibility=hidden -U_FORTIFY_SOURCE
            -Wl,-z,noexecstack,-z,noseparate-code,-z,norelro,--hash-style=both,--build-id=none ${ARGN}
            "-I${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/${source}" -o "${PROJECT_BINARY_DIR}/${name}"
    DEPENDS ${source} ${launcher_headers}
    VERBATIM)
endfunction()

envpack_freestanding(launcher src/launcher/launcher.cpp -fPIE -static-pie)
envpack_freestanding(launch-helper.so src/launcher/helper.cpp -fPIC -shared)
