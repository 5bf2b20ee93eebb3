regraft_sources(sources)
add_executable(regraft-cli ${sources})
set_target_properties(regraft-cli PROPERTIES OUTPUT_NAME regraft)
target_link_libraries(regraft-cli PRIVATE
  regraft regraft_common regraft_analysis CLI11::CLI11 nlohmann_json::nlohmann_json re2::re2)
target_compile_definitions(regraft-cli PRIVATE $<$<BOOL:${REGRAFT_SANITIZE}>:REGRAFT_SANITIZE>)
# Of the eighty libraries of Abseil, each symbol would be looked for in all before the C++ library.
target_link_options(regraft-cli PRIVATE LINKER:--as-needed)
