// Finds what must hold at a root for a program to match there, as tests that need no backtracking.
#pragma once

#include <absl/functional/function_ref.h>

#include <string_view>

#include "matcher/compile/program.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

using LowerExpr = absl::FunctionRef<code::Expr(const Expr&)>;

/// Writes `code::Program::paths`.
Range<Range<code::Test>> lower_paths(const Program& program, ImageWriter& out, LowerExpr lower);

/// Whether the node may read a literal under this keyword as another value, as it does `axis=-1`.
bool is_normalized(const Datum& literal, const NodePattern& node, std::string_view keyword);

}  // namespace regraft::matcher
