regraft_embed(builtin_files.cc
  FOLDER ${PROJECT_SOURCE_DIR}/rules SUFFIXES .yaml
  HEADER engine/yaml/builtin_files.h FUNCTION regraft::engine::builtin_files)
regraft_embed(page_files.cc
  FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/audit/page SUFFIXES .css .html .js
  HEADER engine/audit/page.h FUNCTION regraft::report::page_files)

# A change to a rule then compiles no code again.
set_source_files_properties(builtin_files.cc page_files.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

regraft_library(engine
  GENERATED builtin_files.cc page_files.cc
  PUBLIC nlohmann_json::nlohmann_json regraft_matcher
  PRIVATE absl::strings MbedTLS::mbedcrypto re2::re2 yaml-cpp::yaml-cpp)
