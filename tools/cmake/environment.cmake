# Takes the compiler and the libraries from environment.yml, which `dev` installs if need be. It has
# to come before project().
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dev prefix
  OUTPUT_VARIABLE REGRAFT_ENVIRONMENT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# The environment's own ONNX Runtime is older, and gives only the headers.
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dev runtime
  OUTPUT_VARIABLE REGRAFT_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools/runtime.txt)
cmake_path(GET REGRAFT_ENVIRONMENT PARENT_PATH cache)

set(CMAKE_CXX_COMPILER ${REGRAFT_ENVIRONMENT}/bin/g++ CACHE FILEPATH "C++ compiler")
foreach(tool AR RANLIB STRIP)
  string(TOLOWER ${tool} name)
  file(GLOB path ${REGRAFT_ENVIRONMENT}/bin/*-linux-gnu-${name})
  set(CMAKE_${tool} ${path} CACHE FILEPATH ${name})
endforeach()
# Clones, and the builds of the packages, share their objects.
set(CMAKE_CXX_COMPILER_LAUNCHER ${REGRAFT_ENVIRONMENT}/bin/ccache
  cache_dir=${cache}/ccache base_dir=${CMAKE_CURRENT_SOURCE_DIR})
list(PREPEND CMAKE_PREFIX_PATH ${REGRAFT_ENVIRONMENT})
set(CMAKE_BUILD_RPATH ${REGRAFT_ENVIRONMENT}/lib)
