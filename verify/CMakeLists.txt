regraft_library(verify
  PUBLIC regraft_engine
  PRIVATE re2::re2)
