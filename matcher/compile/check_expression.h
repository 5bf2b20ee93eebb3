// Resolves the names in guards and rewrites, and checks their types.
#pragma once

#include <vector>

#include "matcher/builtins/static_type.h"
#include "matcher/compile/definitions.h"
#include "matcher/compile/scope.h"
#include "matcher/syntax/syntax.h"

namespace regraft::matcher {

/// Only a rewrite may make nodes.
enum class Effects : std::uint8_t { None, MakesNodes };

/// Fills in what `expr`'s names and calls mean. `output_count` is for a call of an op.
StaticType check_expression(Expr& expr, Scope& scope, Effects effects,
                            std::size_t output_count = 1);

void check_guard(Expr& guard, Scope& scope);

/// Declares a pattern's `let` names in `scope`, and returns its guards.
std::vector<Expr> compile_guards(const PatternText& text, Scope& scope);

}  // namespace regraft::matcher
