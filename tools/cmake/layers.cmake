# Run as a script by the build: fails if a file includes one from a folder that is listed after its own,
# or a header of the operating system outside graph/platform.
set(layers
  graph/platform graph/support graph/ir graph/io graph/sizes graph/values graph/ops
  graph/facts graph/execute
  matcher/syntax matcher/builtins matcher/compile matcher/lower matcher/run matcher/explain
  engine/yaml engine/edit engine/declared engine/passes engine/load engine/audit engine/driver
  engine/inspect
  verify/inputs verify/models verify/regions verify/ranges verify/runtimes verify/rules verify/verdict
  verify/adapt
  frontends/library frontends/cli frontends/python)

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/graph/* ${ROOT}/matcher/* ${ROOT}/engine/*
  ${ROOT}/verify/* ${ROOT}/frontends/*)
list(FILTER files INCLUDE REGEX "\\.(cc|h)$")
foreach(file ${files})
  string(REGEX MATCH "^[a-z]+/[a-z]+" own ${file})
  list(FIND layers "${own}" rank)
  if(rank EQUAL -1)
    message(SEND_ERROR "${file} is in no folder that ${CMAKE_CURRENT_LIST_FILE} lists")
  endif()
  file(STRINGS ${ROOT}/${file} system REGEX
    "^#include <(csignal|[a-z_0-9]+\\.h|(arpa|asm|bits|gnu|linux|net|netinet|sys)/.*)>")
  list(REMOVE_ITEM system "#include <zlib.h>")
  if(system AND NOT own STREQUAL "graph/platform")
    message(SEND_ERROR "${file} has ${system}, but only graph/platform may call the operating system")
  endif()
  file(STRINGS ${ROOT}/${file} includes REGEX "^#include \"")
  foreach(include ${includes})
    string(REGEX MATCH "[a-z]+/[a-z]+" used ${include})
    list(FIND layers "${used}" used_rank)
    if(used_rank GREATER rank)
      message(SEND_ERROR "${file} has ${include}, but ${own} may not use ${used}")
    endif()
  endforeach()
endforeach()
file(TOUCH ${STAMP})
