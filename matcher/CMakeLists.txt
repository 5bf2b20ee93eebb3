regraft_layer(matcher
  PUBLIC regraft_analysis
  PRIVATE absl::strings re2::re2)
