regraft_layer(support
  PUBLIC absl::function_ref)
