regraft_embed(builtin_files.cc
  FOLDER ${PROJECT_SOURCE_DIR}/rules SUFFIXES .yaml
  HEADER engine/loading/builtin_files.h FUNCTION regraft::engine::builtin_files)

# The built-in files are parsed now, by the engine's own reader, and not at every start.
set(reader builtin_files.cc loading/yaml_pack.cc loading/yaml_tree.cc)
add_library(regraft_yaml OBJECT ${reader})
target_include_directories(regraft_yaml PUBLIC ${PROJECT_BINARY_DIR}/layers/engine)
target_link_libraries(regraft_yaml PUBLIC regraft_common regraft_matcher re2::re2 yaml-cpp::yaml-cpp)
add_executable(pack-rules ${PROJECT_SOURCE_DIR}/tools/pack_rules.cc)
target_link_libraries(pack-rules PRIVATE regraft_yaml absl::strings)
add_custom_command(OUTPUT packed_files.cc COMMAND pack-rules packed_files.cc DEPENDS pack-rules)

regraft_layer(engine
  GENERATED packed_files.cc
  EXCEPT ${reader}
  PUBLIC regraft_matcher
  PRIVATE regraft_yaml absl::strings nlohmann_json::nlohmann_json OpenSSL::Crypto re2::re2)
