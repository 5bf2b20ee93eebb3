# Runs at install time, and makes the installed files work without the environment that built them.
cmake_policy(VERSION 3.25...4.0)

# Runs one of the environment's programs, and sets `output`.
function(regraft_run tool)
  file(GLOB path ${bundle_ENVIRONMENT}/bin/${tool} ${bundle_ENVIRONMENT}/bin/*-linux-gnu-${tool})
  list(GET path 0 path)
  execute_process(COMMAND ${path} ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE output)
endfunction()

# Sets `libraries` to those of the environment that the program loads. The rest are the C library's.
function(regraft_list_libraries)
  execute_process(COMMAND ldd ${bundle_PROGRAM} ${bundle_RUNTIME}
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\t\n ]+ =>" names "${listing}")
  list(TRANSFORM names REPLACE " =>" "")
  list(TRANSFORM names PREPEND ${bundle_ENVIRONMENT}/lib/)
  file(GLOB libraries ${names} ${bundle_RUNTIME})
  return(PROPAGATE libraries)
endfunction()

function(regraft_copy_licences destination)
  file(GLOB records ${bundle_ENVIRONMENT}/conda-meta/*.json)
  foreach(record ${records})
    file(READ ${record} json)
    string(JSON package GET "${json}" name)
    foreach(library ${libraries})
      cmake_path(GET library FILENAME name)
      string(FIND "${json}" "\"lib/${name}\"" place)
      if(place GREATER -1 OR package IN_LIST bundle_COMPILED_IN)
        cmake_path(GET record STEM LAST_ONLY release)
        file(COPY ${bundle_ENVIRONMENT}/licences/${release}/ DESTINATION ${destination}/${release})
        # GCC's libraries come with their exception to the GPL, but without the GPL itself.
        string(JSON terms ERROR_VARIABLE unstated GET "${json}" license)
        if(terms MATCHES "^GPL-3")
          file(GLOB gpl ${bundle_ENVIRONMENT}/licences/binutils_impl*/COPYING3)
          file(COPY_FILE "${gpl}" ${destination}/${release}/COPYING3)
        endif()
        break()
      endif()
    endforeach()
  endforeach()
  cmake_path(GET bundle_RUNTIME PARENT_PATH runtime)
  string(REGEX MATCH "[0-9][0-9.]*$" version ${bundle_RUNTIME})
  file(COPY ${runtime}/LICENSE ${runtime}/ThirdPartyNotices.txt
    DESTINATION ${destination}/onnxruntime-${version})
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

# regraft_bundle(ENVIRONMENT prefix PROGRAM file RUNTIME file PRIVATE_PREFIX text
#                BINARIES installed... COMPILED_IN package...)
#
# Copies the libraries to lib/regraft, points the installed BINARIES there, and adds the licences of
# those libraries and of the packages that are COMPILED_IN.
function(regraft_bundle)
  cmake_parse_arguments(PARSE_ARGV 0 bundle
    "" "ENVIRONMENT;PROGRAM;RUNTIME;PRIVATE_PREFIX" "BINARIES;COMPILED_IN")
  set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH root)
  set(folder ${root}/lib/regraft)

  regraft_list_libraries()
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
  regraft_copy_licences(${root}/share/regraft/licences)

  list(TRANSFORM bundle_BINARIES PREPEND ${root}/)
  foreach(binary ${bundle_BINARIES})
    cmake_path(GET binary PARENT_PATH home)
    file(RELATIVE_PATH way ${home} ${folder})
    regraft_run(patchelf --force-rpath --set-rpath "$ORIGIN/${way}" ${binary})
  endforeach()
  if(bundle_PRIVATE_PREFIX)
    regraft_make_private(${folder} "${bundle_BINARIES}")
  endif()
endfunction()
