regraft_layer(matcher
  SOURCES
    builtins.cc check_call.cc check_expression.cc compile.cc compile_block.cc compile_pattern.cc convert.cc datum.cc
    defaults.cc definitions.cc diagnose.cc diagnose_guard.cc diagnose_part.cc evaluate.cc lexer.cc literals.cc match.cc
    neighbours.cc node_parts.cc operands.cc operators.cc parser.cc provenance.cc rewrite.cc scope.cc source.cc
    static_type.cc witness.cc
  PUBLIC regraft_analysis
  PRIVATE absl::strings re2::re2)
