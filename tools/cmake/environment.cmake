# Takes the compiler and the libraries from the cache, which `dev` fills if need be. It has to come
# before project().
function(regraft_fetch variable)
  execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dev ${ARGN}
    OUTPUT_VARIABLE ${variable} OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE ${variable})
endfunction()

regraft_fetch(REGRAFT_ENVIRONMENT prefix)
regraft_fetch(REGRAFT_ONNX_SOURCES onnx-sources)
regraft_fetch(REGRAFT_RUNTIME runtime ${REGRAFT_PLATFORM})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools/onnx.txt tools/runtime.txt)

if(REGRAFT_PLATFORM)
  regraft_fetch(REGRAFT_TOOLCHAIN toolchain ${REGRAFT_PLATFORM})
  regraft_fetch(REGRAFT_LIBRARY_SOURCES library-sources)
  include(tools/platforms/${REGRAFT_PLATFORM}.cmake)
else()
  set(REGRAFT_TOOLCHAIN ${REGRAFT_ENVIRONMENT})
  set(CMAKE_CXX_COMPILER ${REGRAFT_ENVIRONMENT}/bin/g++ CACHE FILEPATH "C++ compiler")
  foreach(tool AR NM OBJDUMP RANLIB STRIP)
    string(TOLOWER ${tool} name)
    file(GLOB path ${REGRAFT_ENVIRONMENT}/bin/*-linux-gnu-${name})
    set(CMAKE_${tool} ${path} CACHE FILEPATH ${name})
  endforeach()
  list(PREPEND CMAKE_PREFIX_PATH ${REGRAFT_ENVIRONMENT})
  set(REGRAFT_SHARED_LIBRARIES ${REGRAFT_ENVIRONMENT}/lib)
endif()
set(CMAKE_BUILD_RPATH ${REGRAFT_SHARED_LIBRARIES})

# For the tests, which start that platform's programs.
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  file(GENERATE OUTPUT emulate CONTENT "#!/bin/sh\nexec '${emulator}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

# Clones, and the builds of the packages, share their objects. A build that CMake starts, as for
# FetchContent, has other variables for the locale.
cmake_path(GET REGRAFT_ENVIRONMENT PARENT_PATH cache)
set(CMAKE_CXX_COMPILER_LAUNCHER ${REGRAFT_ENVIRONMENT}/bin/ccache
  cache_dir=${cache}/ccache base_dir=${CMAKE_CURRENT_SOURCE_DIR} sloppiness=locale)
set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
