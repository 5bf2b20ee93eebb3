regraft_layer(support
  PUBLIC absl::function_ref re2::re2)
