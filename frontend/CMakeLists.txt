regraft_layer(frontend
  PUBLIC absl::function_ref nlohmann_json::nlohmann_json
  PRIVATE regraft_api regraft_support)
