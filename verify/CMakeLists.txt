regraft_layer(verify
  PUBLIC regraft_engine
  PRIVATE re2::re2)
