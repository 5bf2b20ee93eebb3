// When a number in a pattern matches a constant.
#pragma once

#include <span>

#include "graph/facts/facts.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

/// Whether `datum` is the literal. A tensor is a number if it is a constant with elements, and all
/// of them are that number.
bool fits_literal(const Literal& literal, const Datum& datum, analysis::Facts& facts);

/// `pattern`, for the operand `keyword` whose value is `operand`, with its literals read as the
/// node would read them: `axis=-1` is the last axis, however the node writes that.
Pattern as_read_by(const ir::Node& node, std::string_view keyword, Pattern pattern,
                   const Datum& operand, const analysis::Facts& facts);

/// Whether any of `constants`, which patterns took for plain numbers, may give the node's result a
/// shape that a plain number would not.
bool may_widen(const ir::Node& node, std::span<const ir::Value* const> constants,
               analysis::Facts& facts);

}  // namespace regraft::matcher
