# For FetchContent and add_subdirectory. A project has one compiler, which need not fit our
# libraries. So regraft is built apart, while that project is configured, and is then imported.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
message(STATUS "Building regraft with the compiler and the libraries of its environment.yml")
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dev install ${prefix} COMMAND_ERROR_IS_FATAL ANY)
find_package(regraft CONFIG REQUIRED GLOBAL PATHS ${prefix} NO_DEFAULT_PATH)
