// When a number in a pattern matches a constant.
#pragma once

#include <span>
#include <string_view>

#include "graph/facts/facts.h"
#include "matcher/run/machine.h"

namespace regraft::matcher {

/// Whether `subject` is the literal. A tensor is a number if it is a constant with elements, and
/// all of them are that number.
bool fits_literal(View literal, bool is_approximate, View subject, analysis::Facts& facts);

/// A literal in the pattern of the operand `keyword`, whose value is `operand`, as the node would
/// read it: `axis=-1` is the last axis, however the node writes that.
View as_read_by(const ir::Node& node, std::string_view keyword, View operand, View literal,
                Machine& machine);

/// Whether any of `constants`, which patterns took for plain numbers, may give the node's result a
/// shape that a plain number would not.
bool may_widen(const ir::Node& node, std::span<const ir::Value* const> constants,
               analysis::Facts& facts);

}  // namespace regraft::matcher
