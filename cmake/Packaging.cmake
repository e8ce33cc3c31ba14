# What `cmake --install`, the release tarball and the wheel hold.

if(SKBUILD)
  set(bin "${SKBUILD_SCRIPTS_DIR}")
  set(root "${SKBUILD_DATA_DIR}")
else()
  set(bin bin)
  set(root .)
endif()

install(TARGETS envpack RUNTIME DESTINATION "${bin}")

function(envpack_reference kind name folder)
  set(output "${PROJECT_BINARY_DIR}/reference/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/reference")
  add_custom_command(OUTPUT "${output}" COMMAND envpack generate ${kind} > "${output}" DEPENDS envpack VERBATIM)
  add_custom_target(reference_${kind} ALL DEPENDS "${output}")
  install(FILES "${output}" DESTINATION "${root}/share/${folder}")
endfunction()

envpack_reference(man envpack.1 man/man1)
envpack_reference(bash envpack bash-completion/completions)
envpack_reference(zsh _envpack zsh/site-functions)
envpack_reference(fish envpack.fish fish/vendor_completions.d)

install(FILES LICENSE README.md DESTINATION "${root}/share/doc/envpack")
# The libraries linked into the binary keep their licences; Debian's packages carry the texts.
foreach(package libarchive-dev libdeflate-dev libisal-dev libxxhash-dev libzstd-dev liblzma-dev libbz2-dev
                zlib1g-dev nettle-dev libcli11-dev libfmt-dev libspdlog-dev nlohmann-json3-dev
                libtomlplusplus-dev libc6-dev)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" text)
  install(FILES "${text}" DESTINATION "${root}/share/doc/envpack/licences" RENAME "${package}" OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME "envpack-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
include(CPack)
