add_library(regraft_common INTERFACE)
target_include_directories(regraft_common INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(regraft_common INTERFACE
  -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
target_link_libraries(regraft_common INTERFACE fmt::fmt Threads::Threads)

# Sets a variable to every source file under the current folder.
macro(regraft_sources variable)
  file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS *.cc)
endmacro()

# regraft_layer(NAME [GENERATED ...] [EXCEPT ...] [PUBLIC ...] [PRIVATE ...])
#
# Makes the current folder the library regraft_NAME. The project's root is on no include path: each
# layer is reached through a link of its own, so that `#include "engine/pass.h"` compiles only where
# regraft_engine is a declared dependency.
function(regraft_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "GENERATED;EXCEPT;PUBLIC;PRIVATE")
  set(gate ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${gate})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${gate}/${name} SYMBOLIC)

  regraft_sources(sources)
  list(TRANSFORM layer_EXCEPT PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${layer_EXCEPT})
  add_library(regraft_${name} STATIC ${sources} ${layer_GENERATED})
  target_include_directories(regraft_${name} PUBLIC ${gate})
  target_link_libraries(regraft_${name} PUBLIC ${layer_PUBLIC} PRIVATE regraft_common ${layer_PRIVATE})
endfunction()
