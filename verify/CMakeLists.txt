regraft_embed(driver_files.cc
  FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/runtimes SUFFIXES .py
  HEADER verify/runtimes/user_runtime.h FUNCTION regraft::verify::driver_files)

regraft_library(verify
  GENERATED driver_files.cc
  PUBLIC regraft_engine
  PRIVATE absl::strings nlohmann_json::nlohmann_json re2::re2)
