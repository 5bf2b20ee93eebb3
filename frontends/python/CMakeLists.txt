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
