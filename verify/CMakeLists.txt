regraft_layer(verify
  SOURCES
    alterations.cc bisect.cc compare.cc examples.cc exported.cc feeds.cc input_roles.cc interface.cc
    npy.cc shadow.cc shrink.cc sketch.cc tolerance.cc trial.cc undefined.cc
    fuzz/fuzz.cc fuzz/instantiate.cc fuzz/mutate.cc fuzz/operands.cc
  PUBLIC regraft_engine
  PRIVATE re2::re2)
