# Runs at install time, and makes the installed files work without the environment that built them.
cmake_policy(VERSION 3.25...4.0)

# Runs one of the tools, and sets `output`.
function(regraft_run tool)
  string(TOUPPER ${tool} tool)
  execute_process(COMMAND ${bundle_${tool}} ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE output)
endfunction()

# Adds to `libraries` those that a binary needs, directly or not. The rest are the C library's.
function(regraft_list_libraries binary)
  regraft_run(patchelf --print-needed ${binary})
  string(REGEX MATCHALL "[^\n]+" names "${output}")
  foreach(name ${names})
    if(EXISTS ${bundle_FROM}/${name} AND NOT ${bundle_FROM}/${name} IN_LIST libraries)
      list(APPEND libraries ${bundle_FROM}/${name})
      regraft_list_libraries(${bundle_FROM}/${name})
    endif()
  endforeach()
  return(PROPAGATE libraries)
endfunction()

# Puts the prefix before the name of each library, and of each symbol that one defines. A new file
# name alone would not do: the loader merges the "unique" symbols of C++ across the whole process,
# and prefers any symbol that another package has made global.
function(regraft_make_private folder binaries)
  regraft_run(nm --dynamic --defined-only --without-symbol-versions --portability ${libraries})
  string(REGEX MATCHALL "\n[^ \n]+ [BDRTVWiu]" symbols "${output}")
  list(TRANSFORM symbols REPLACE "\n([^ ]+) ." "\\1")
  list(REMOVE_DUPLICATES symbols)
  # The runtime's entry is looked up by name, in its library alone.
  list(REMOVE_ITEM symbols OrtGetApiBase)
  list(TRANSFORM symbols REPLACE "(.+)" "\\1 ${bundle_PRIVATE_PREFIX}\\1\n")
  file(WRITE ${folder}/symbols.txt ${symbols})

  set(needs "")
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    list(APPEND needs --replace-needed ${name} ${bundle_PRIVATE_PREFIX}${name})
    regraft_run(patchelf --set-soname ${bundle_PRIVATE_PREFIX}${name} ${folder}/${bundle_PRIVATE_PREFIX}${name})
    list(APPEND binaries ${folder}/${bundle_PRIVATE_PREFIX}${name})
  endforeach()
  foreach(binary ${binaries})
    regraft_run(patchelf ${needs} ${binary})
    regraft_run(patchelf --rename-dynamic-symbols ${folder}/symbols.txt ${binary})
  endforeach()
  file(REMOVE ${folder}/symbols.txt)
endfunction()

# regraft_bundle(FROM folder RUNTIME file PRIVATE_PREFIX text BINARIES installed...
#                NM tool PATCHELF tool STRIP tool)
#
# Copies the runtime and the libraries of that folder to lib/regraft, and points the BINARIES there.
function(regraft_bundle)
  cmake_parse_arguments(PARSE_ARGV 0 bundle "" "FROM;RUNTIME;PRIVATE_PREFIX;NM;PATCHELF;STRIP" BINARIES)
  set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH root)
  set(folder ${root}/lib/regraft)

  list(TRANSFORM bundle_BINARIES PREPEND ${root}/)
  set(libraries ${bundle_RUNTIME})
  foreach(binary ${bundle_BINARIES} ${bundle_RUNTIME})
    regraft_list_libraries(${binary})
  endforeach()
  if(bundle_PRIVATE_PREFIX)
    # A thread that is cancelled is unwound by the system's, through our frames too.
    list(FILTER libraries EXCLUDE REGEX "/libgcc_s[^/]*$")
  endif()
  file(REMOVE_RECURSE ${folder})
  file(MAKE_DIRECTORY ${folder})
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    regraft_run(strip --strip-debug ${library} -o ${folder}/${bundle_PRIVATE_PREFIX}${name})
  endforeach()

  foreach(binary ${bundle_BINARIES})
    cmake_path(GET binary PARENT_PATH home)
    file(RELATIVE_PATH way ${home} ${folder})
    regraft_run(patchelf --force-rpath --set-rpath "$ORIGIN/${way}" ${binary})
  endforeach()
  if(bundle_PRIVATE_PREFIX)
    regraft_make_private(${folder} "${bundle_BINARIES}")
  endif()
endfunction()
