// Reads the `op` of a declaration: `y, mask? = com.acme.Op(x, b?, *rest, slope=0.5, axis=int)`.
#pragma once

#include <optional>
#include <vector>

#include "graph/ir/declared_op.h"
#include "matcher/compile/compile_body.h"
#include "matcher/syntax/source.h"

namespace regraft::engine {

struct WrittenSignature {
  ir::Signature signature;
  /// The inputs, and then the attributes.
  std::vector<matcher::BodyText::Name> parameters;
  /// Their names. Both this and the signature have none, unless the text names them.
  std::vector<matcher::Expr> outputs;
};

/// Nothing after a mistake.
std::optional<WrittenSignature> read_signature(const matcher::Span& text,
                                               matcher::Diagnostics& diagnostics);

}  // namespace regraft::engine
