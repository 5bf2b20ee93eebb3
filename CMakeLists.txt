cmake_minimum_required(VERSION 3.25...4.0)

set(REGRAFT_PLATFORM "" CACHE STRING "Build for a platform of tools/platforms/, and not for this machine")
option(REGRAFT_SYSTEM_LIBRARIES
  "Build with the compiler and the libraries that CMake finds, and not with environment.yml's" OFF)
if(NOT REGRAFT_SYSTEM_LIBRARIES)
  if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    include(tools/cmake/subproject.cmake)
    return()
  endif()
  include(tools/cmake/environment.cmake)
endif()

project(regraft VERSION 0.2.0 LANGUAGES CXX)

option(REGRAFT_BUILD_PYTHON "Build the library that the Python package loads" OFF)
option(REGRAFT_BUILD_TESTS "Build the unit tests, which need GoogleTest" OFF)
option(REGRAFT_SANITIZE "Build with AddressSanitizer and UBSan, and for fuzzing; needs Clang" OFF)
option(REGRAFT_UNITY_BUILD "Compile the files of a folder together, in batches" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 makes a first build longer, and the program no faster.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(LINUX)
  # Of the eighty libraries of Abseil, each symbol would be looked for in all before the C++ library.
  add_link_options(LINKER:--as-needed)
endif()

include(tools/cmake/libraries.cmake)
set(CMAKE_UNITY_BUILD ${REGRAFT_UNITY_BUILD})

# A wheel shares its process with other packages, so its libraries get names of their own.
if(SKBUILD AND LINUX AND NOT REGRAFT_SYSTEM_LIBRARIES)
  set(REGRAFT_PRIVATE_PREFIX regraft_)
endif()

include(tools/cmake/batches.cmake)
include(tools/cmake/embed.cmake)
include(tools/cmake/library.cmake)
include(tools/cmake/schemas.cmake)
if(REGRAFT_SANITIZE)
  include(tools/cmake/sanitize.cmake)
endif()

# A folder uses only those above it. tools/cmake/layers.cmake has the order inside each.
add_subdirectory(graph)
add_subdirectory(matcher)
add_subdirectory(engine)
add_subdirectory(verify)
add_subdirectory(frontends/library)
add_subdirectory(frontends/cli)
if(REGRAFT_BUILD_PYTHON)
  add_subdirectory(frontends/python)
endif()

include(tools/cmake/install.cmake)

if(REGRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/bench)
endif()
if(REGRAFT_SANITIZE)
  add_subdirectory(tests/fuzz)
endif()

# Little time is spent in these, and -O2 would make a first build longer.
foreach(target regraft_verify regraft-cli regraft-tests)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()
