regraft_embed(page_files.cc
  FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/page SUFFIXES .css .html .js
  HEADER report/page.h FUNCTION regraft::report::page_files)

regraft_layer(report
  GENERATED page_files.cc
  PUBLIC regraft_engine
  PRIVATE absl::strings nlohmann_json::nlohmann_json re2::re2)
