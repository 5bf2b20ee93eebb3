regraft_layer(matcher
  SOURCES
    builtins.cc check_call.cc check_expression.cc compile.cc compile_block.cc compile_pattern.cc convert.cc datum.cc
    defaults.cc definitions.cc evaluate.cc lexer.cc literals.cc match.cc neighbours.cc operands.cc operators.cc
    parser.cc rewrite.cc scope.cc source.cc static_type.cc
  PUBLIC regraft_analysis
  PRIVATE absl::strings re2::re2)
