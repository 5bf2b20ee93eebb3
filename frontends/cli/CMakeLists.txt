regraft_sources(sources)
add_executable(regraft-cli ${sources})
regraft_batch(regraft-cli ${sources})
set_target_properties(regraft-cli PROPERTIES OUTPUT_NAME regraft)
target_link_libraries(regraft-cli PRIVATE
  regraft_api regraft_common CLI11::CLI11 re2::re2)
target_compile_definitions(regraft-cli PRIVATE $<$<BOOL:${REGRAFT_SANITIZE}>:REGRAFT_SANITIZE>)
