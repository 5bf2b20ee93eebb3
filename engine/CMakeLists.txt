regraft_embed(builtin_files.cc
  FOLDER ${PROJECT_SOURCE_DIR}/rules SUFFIXES .yaml
  HEADER engine/yaml/builtin_files.h FUNCTION regraft::engine::builtin_files)
regraft_embed(page_files.cc
  FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/audit/page SUFFIXES .css .html .js
  HEADER engine/audit/page.h FUNCTION regraft::report::page_files)

# The built-in files are parsed now, by the engine's own reader, and not at every start.
set(reader builtin_files.cc yaml/yaml_pack.cc yaml/yaml_tree.cc)
add_library(regraft_yaml OBJECT ${reader})
target_link_libraries(regraft_yaml PUBLIC regraft_common regraft_matcher re2::re2 yaml-cpp::yaml-cpp)
add_executable(pack-rules ${PROJECT_SOURCE_DIR}/tools/pack_rules.cc)
target_link_libraries(pack-rules PRIVATE regraft_yaml absl::strings)
add_custom_command(OUTPUT packed_files.cc COMMAND pack-rules packed_files.cc DEPENDS pack-rules)
# A change to a rule then compiles no code again.
set_source_files_properties(builtin_files.cc packed_files.cc page_files.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

regraft_library(engine
  GENERATED packed_files.cc page_files.cc
  EXCEPT ${reader}
  PUBLIC regraft_matcher
  PRIVATE regraft_yaml absl::strings nlohmann_json::nlohmann_json OpenSSL::Crypto re2::re2)
