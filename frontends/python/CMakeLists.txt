find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Debian's pyconfig.h includes one from there, where a compiler with a sysroot does not look.
add_compile_options("SHELL:-idirafter /usr/include")

regraft_sources(sources)
nanobind_add_module(_core STABLE_ABI NB_DOMAIN regraft NB_SUPPRESS_WARNINGS ${sources})
regraft_batch(_core ${sources})
target_link_libraries(_core PRIVATE regraft_api regraft_common)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB_RECURSE licence ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE*)
install(FILES ${licence} DESTINATION share/regraft/licences/nanobind-${nanobind_VERSION})

# nanobind compiles robin_map in, whose licence is only at the top of its headers.
file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
string(FIND "${header}" "*/" end)
string(SUBSTRING "${header}" 0 ${end} comment)
string(REGEX REPLACE "/\\*\\*|\n \\* ?" "\n" licence "${comment}")
string(STRIP "${licence}" licence)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin_map/LICENSE "${licence}\n")
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/robin_map DESTINATION share/regraft/licences)
