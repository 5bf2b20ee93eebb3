add_library(regraft_common INTERFACE)
target_include_directories(regraft_common INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# GCC sees uninitialized bytes in every move of an optional or of an inlined vector.
target_compile_options(regraft_common INTERFACE
  -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_libraries(regraft_common INTERFACE fmt::fmt Threads::Threads)

file(GLOB_RECURSE code CONFIGURE_DEPENDS graph/*.cc graph/*.h matcher/*.cc matcher/*.h
  engine/*.cc engine/*.h verify/*.cc verify/*.h frontends/*.cc frontends/*.h)
add_custom_command(OUTPUT layers.checked
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSTAMP=layers.checked
    -P ${CMAKE_CURRENT_LIST_DIR}/layers.cmake
  DEPENDS ${code} ${CMAKE_CURRENT_LIST_DIR}/layers.cmake)
add_custom_target(regraft_layers DEPENDS layers.checked)

# Sets a variable to every source file under the current folder.
macro(regraft_sources variable)
  file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS *.cc)
endmacro()

# regraft_library(NAME [EXCEPT regex] [GENERATED ...] [PUBLIC ...] [PRIVATE ...])
#
# Makes the current folder the library regraft_NAME.
function(regraft_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "EXCEPT" "GENERATED;PUBLIC;PRIVATE")
  regraft_sources(sources)
  if(library_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${library_EXCEPT})
  endif()
  add_library(regraft_${name} STATIC ${sources} ${library_GENERATED})
  regraft_batch(regraft_${name} ${sources})
  target_link_libraries(regraft_${name}
    PUBLIC ${library_PUBLIC} PRIVATE regraft_common ${library_PRIVATE})
endfunction()
