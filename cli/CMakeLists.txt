regraft_sources(sources)
add_executable(regraft-cli ${sources})
set_target_properties(regraft-cli PROPERTIES OUTPUT_NAME regraft)
target_link_libraries(regraft-cli PRIVATE
  regraft regraft_common regraft_support CLI11::CLI11 nlohmann_json::nlohmann_json re2::re2)
