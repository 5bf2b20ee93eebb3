// Compiles the lines of rewrites and of functions: assignments, and loops of them.
#pragma once

#include <vector>

#include "matcher/compile/check_expression.h"
#include "matcher/compile/program.h"
#include "matcher/compile/scope.h"

namespace regraft::matcher {

/// What one name on the left of a line stands for. It is not declared yet.
Assignment::Target resolve_target(const Expr& target, const Statement& line, const Scope& scope);

/// Checks the line's value, and then declares its names. `implied` takes the place of `targets`,
/// unless the line is there to add an output.
Assignment compile_assignment(Statement statement, std::vector<Assignment::Target> targets,
                              Scope& scope, Effects effects,
                              std::vector<Assignment::Target> implied = {});

/// Declares the name of an entry of `let`, or the names that unpack it.
void compile_let(const Span& names, const Span& value, Scope& scope);

/// A loop, or a line of a function. Neither defines a matched value again.
Assignment compile_local_line(Statement statement, Scope& scope, Effects effects);

}  // namespace regraft::matcher
