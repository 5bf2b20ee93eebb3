regraft_library(matcher
  PUBLIC regraft_graph
  PRIVATE absl::strings re2::re2)
