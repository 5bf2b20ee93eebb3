regraft_embed(page_files.cc
  FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/page SUFFIXES .css .html .js
  HEADER report/page.h FUNCTION regraft::report::page_files)

regraft_layer(report
  SOURCES ancestry.cc audit_file.cc page.cc page_files.cc query.cc
  PUBLIC regraft_engine
  PRIVATE absl::strings nlohmann_json::nlohmann_json re2::re2)
