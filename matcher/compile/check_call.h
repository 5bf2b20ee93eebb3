// Checks calls of ops against ONNX's schemas, at every opset at once, and against declarations.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "matcher/builtins/static_type.h"
#include "matcher/compile/program.h"
#include "matcher/compile/scope.h"

namespace regraft::matcher {

/// The op of that name, or the members of that class. Empty, after an error, if there is neither.
std::vector<OpName> resolve_ops(std::string_view domain, const Span& name,
                                const Definitions& definitions);

/// Reports a call that fits none of `ops` at any opset: by its keywords, or by how many inputs and
/// outputs it has. `output_count` is 0 if it is not known.
void check_op_call(const Expr& call, std::span<const OpName> ops, std::size_t output_count,
                   Side side, const Scope& scope);

/// The same for a call that had to wait for all declarations. If its op has none even now, that is
/// reported where it looks like a misspelling.
void check_late_call(const OpCall& call, const Signatures& signatures, Diagnostics& diagnostics);

/// The type of a keyword's operand; `kAny` if it is not known.
StaticType keyword_type(std::span<const OpName> ops, std::string_view keyword,
                        const Definitions& definitions);

}  // namespace regraft::matcher
