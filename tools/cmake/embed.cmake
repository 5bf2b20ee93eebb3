# regraft_embed(OUTPUT FOLDER folder SUFFIXES ... HEADER header FUNCTION function)
#
# Builds files into the program, so that it needs none beside it. The source file OUTPUT defines
# the function that the header declares, which lists the folder's files, sorted by path.
function(regraft_embed output)
  cmake_parse_arguments(PARSE_ARGV 1 embed "" "FOLDER;HEADER;FUNCTION" "SUFFIXES")
  list(TRANSFORM embed_SUFFIXES PREPEND "${embed_FOLDER}/*" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE paths RELATIVE ${embed_FOLDER} CONFIGURE_DEPENDS ${patterns})
  list(SORT paths)
  list(TRANSFORM paths PREPEND "${embed_FOLDER}/" OUTPUT_VARIABLE files)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_embedded.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFOLDER=${embed_FOLDER} "-DPATHS=${paths}"
      -DHEADER=${embed_HEADER} -DFUNCTION=${embed_FUNCTION} -P ${script}
    DEPENDS ${script} ${files}
    VERBATIM)
endfunction()
