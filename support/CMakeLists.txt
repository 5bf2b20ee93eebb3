regraft_layer(support
  PUBLIC absl::function_ref
  PRIVATE re2::re2)
