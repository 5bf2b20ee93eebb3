regraft_layer(verify
  SOURCES compare.cc examples.cc
  PUBLIC regraft_engine)
