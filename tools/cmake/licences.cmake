# Installs the licences of all that a package holds besides our own code.

# regraft_licence(NAME PATTERN...): the files and folders that the patterns find. Each must find one.
function(regraft_licence name)
  foreach(pattern ${ARGN})
    file(GLOB found ${pattern})
    if(NOT found)
      message(FATAL_ERROR "The licence of ${name} is not at ${pattern}")
    endif()
    foreach(path ${found})
      set(kind FILES)
      if(IS_DIRECTORY ${path})
        set(kind DIRECTORY)
      endif()
      install(${kind} ${path} DESTINATION share/regraft/licences/${name})
    endforeach()
  endforeach()
endfunction()

cmake_path(GET REGRAFT_RUNTIME PARENT_PATH runtime)
regraft_licence(onnxruntime ${runtime}/LICENSE ${runtime}/ThirdPartyNotices.txt)
regraft_licence(onnx ${REGRAFT_ONNX_SOURCES}/LICENSE)
# GCC's libraries come with their exception to the GPL, but without the GPL itself.
regraft_licence(gcc ${REGRAFT_TOOLCHAIN}/licences/libstdcxx-[0-9]*/*
  ${REGRAFT_ENVIRONMENT}/licences/binutils_impl*/COPYING3)

if(REGRAFT_PLATFORM)
  list(REMOVE_ITEM REGRAFT_SOURCE_PACKAGES googletest)
  foreach(name ${REGRAFT_SOURCE_PACKAGES})
    regraft_licence(${name} ${REGRAFT_LIBRARY_SOURCES}/${name}/LICENSE*)
  endforeach()
else()
  foreach(name cli11 fmt libabseil libprotobuf libre2-11 libzlib mbedtls nlohmann_json yaml-cpp)
    regraft_licence(${name} ${REGRAFT_ENVIRONMENT}/licences/${name}-[0-9]*/*)
  endforeach()
  # This protobuf needs utf8_range, and its package lacks that text. It is the MIT licence too.
  file(READ ${runtime}/LICENSE mit)
  string(REPLACE "Copyright (c) Microsoft Corporation"
    "Copyright (c) 2019 Yibo Cai\nCopyright 2022 Google LLC" mit "${mit}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/utf8_range/LICENSE CONTENT "${mit}" @ONLY)
  regraft_licence(utf8_range ${PROJECT_BINARY_DIR}/utf8_range/LICENSE)
endif()
if(WIN32)
  regraft_licence(mingw-w64 ${REGRAFT_TOOLCHAIN}/licences/mingw-w64-*-git-*)
endif()
