regraft_layer(analysis
  SOURCES
    casts.cc contents.cc control_flow.cc dims.cc disagreements.cc evaluator.cc fact.cc facts.cc op_traits.cc
    polynomial.cc rank_tolerance.cc reshape_target.cc runtime.cc shapes.cc thresholds.cc transfer.cc
  PUBLIC regraft_ir
  PRIVATE onnxruntime::onnxruntime)
