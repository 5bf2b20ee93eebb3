regraft_layer(support
  SOURCES bytes.cc error.cc isolated.cc staged_file.cc text.cc
  PUBLIC absl::function_ref)
