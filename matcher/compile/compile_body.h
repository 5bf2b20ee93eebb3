// Compiles what a declaration says of an op's outputs: lines that compute results from parameters,
// with no pattern.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "matcher/compile/check_expression.h"

namespace regraft::matcher {

struct BodyText {
  struct Name {
    Expr name;
    StaticType type;
  };

  std::vector<Name> parameters;
  std::vector<Statement> lines;
  std::vector<Name> results;  ///< The lines must assign each.
  Effects effects = Effects::None;
};

struct CompiledBody {
  /// Its `names` are the parameters, its `rewrite` the lines, and its `redefined` the results.
  Program program;
  std::vector<std::pair<OpName, Span>> made_ops;
};

/// Nothing if it has errors.
std::optional<CompiledBody> compile_body(BodyText text, const Definitions& definitions);

}  // namespace regraft::matcher
