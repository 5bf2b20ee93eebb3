regraft_embed(builtin_files.cc
  FOLDER ${PROJECT_SOURCE_DIR}/rules SUFFIXES .yaml
  HEADER engine/builtin_files.h FUNCTION regraft::engine::builtin_files)

regraft_layer(engine
  GENERATED builtin_files.cc
  PUBLIC regraft_matcher
  PRIVATE absl::strings nlohmann_json::nlohmann_json OpenSSL::Crypto re2::re2 yaml-cpp::yaml-cpp)
