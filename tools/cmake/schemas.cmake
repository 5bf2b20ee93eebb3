# regraft_list_schemas(OUTPUT)
#
# Writes a line `REGRAFT_SCHEMA(Op, version)` for each version of each op of ONNX's own domain,
# sorted by op and then by version.
function(regraft_list_schemas output)
  get_target_property(folders ONNX::onnx INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM folders REPLACE "\\$<BUILD_INTERFACE:(.*)>" "\\1")
  find_file(REGRAFT_OPERATOR_SETS onnx/defs/operator_sets.h HINTS ${folders} REQUIRED NO_CACHE
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${REGRAFT_OPERATOR_SETS})
  file(READ ${REGRAFT_OPERATOR_SETS} header)
  set(declaration "class ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME\\(Onnx, ([0-9]+), ([A-Za-z0-9]+)\\)")
  string(REGEX MATCHALL "${declaration}" lines "${header}")
  list(TRANSFORM lines REPLACE "${declaration}" "REGRAFT_SCHEMA(\\2, \\1)")
  list(REMOVE_DUPLICATES lines)
  list(SORT lines COMPARE NATURAL)
  list(JOIN lines "\n" text)
  file(CONFIGURE OUTPUT ${output} CONTENT "${text}\n")
endfunction()
