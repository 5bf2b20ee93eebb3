// When a number in a pattern matches a constant.
#pragma once

#include <span>

#include "analysis/facts.h"
#include "matcher/program.h"

namespace regraft::matcher {

/// Whether `datum` is the literal. A tensor is a number if it is a constant with elements, and all
/// of them are that number.
bool fits_literal(const Literal& literal, const Datum& datum, analysis::Facts& facts);

/// Whether any of `constants`, which patterns took for plain numbers, may give the node's result a
/// shape that a plain number would not.
bool may_widen(const ir::Node& node, std::span<const ir::Value* const> constants,
               analysis::Facts& facts);

}  // namespace regraft::matcher
