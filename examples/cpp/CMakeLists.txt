# Builds against an installed regraft, or with -DREGRAFT_GIT_URL=..., against one that it fetches.
cmake_minimum_required(VERSION 3.25)
project(regraft-examples LANGUAGES CXX)

set(REGRAFT_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(REGRAFT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(regraft GIT_REPOSITORY ${REGRAFT_GIT_URL} GIT_TAG ${REGRAFT_GIT_TAG})
  FetchContent_MakeAvailable(regraft)
else()
  find_package(regraft REQUIRED)
endif()

foreach(program rewrite extend)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} PRIVATE regraft::regraft)
endforeach()
