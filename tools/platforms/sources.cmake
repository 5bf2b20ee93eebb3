# Builds the libraries of sources.txt, statically, under the names of their CMake packages.
enable_language(C)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/sources.txt REGRAFT_SOURCE_PACKAGES REGEX "^[^#]")

block()
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(ABSL_PROPAGATE_CXX_STD ON)
  set(ENABLE_PROGRAMS OFF)
  set(ENABLE_TESTING OFF)
  set(MBEDTLS_FATAL_WARNINGS OFF)
  set(GEN_FILES OFF)
  set(protobuf_BUILD_PROTOC_BINARIES OFF)
  set(protobuf_BUILD_TESTS OFF)
  set(protobuf_WITH_ZLIB OFF)
  set(ZLIB_BUILD_EXAMPLES OFF)
  foreach(option FMT_INSTALL INSTALL_GTEST protobuf_INSTALL)
    set(${option} OFF)
  endforeach()
  set(ABSL_ENABLE_INSTALL ON)  # RE2 exports its targets, and Abseil's with them.
  foreach(name ${REGRAFT_SOURCE_PACKAGES})
    regraft_add_library(${name} ${REGRAFT_LIBRARY_SOURCES}/${name})
  endforeach()
endblock()

# Debian leaves out a file that zlib's shared library lists, which we do not build.
set_property(TARGET zlib PROPERTY SOURCES adler32.c)
# Its own sources do not pass the checks of format strings in a newer Clang.
target_compile_definitions(fmt PRIVATE FMT_CONSTEVAL=)

add_library(ZLIB::ZLIB ALIAS zlibstatic)
set(ONNX_CUSTOM_PROTOC_EXECUTABLE ${REGRAFT_TOOLCHAIN}/bin/protoc)
set(REGRAFT_RUNTIME_HEADERS ${REGRAFT_ENVIRONMENT}/include/onnxruntime)
