# The package loads this with ctypes, so one build serves every Python.
regraft_sources(sources)
add_library(regraft-python MODULE ${sources})
regraft_batch(regraft-python ${sources})
target_link_libraries(regraft-python PRIVATE regraft_api regraft_common absl::cleanup)
# It starts ../bin/regraft as its worker process, in the build folder as when installed.
set_target_properties(regraft-python PROPERTIES
  PREFIX lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# On Windows, `dllexport` says the same.
if(LINUX)
  target_link_options(regraft-python PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
