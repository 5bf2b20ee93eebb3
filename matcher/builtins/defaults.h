// What an operand means when a node does not spell it out. The node must have a schema.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/graph.h"
#include "matcher/syntax/datum.h"

namespace regraft::matcher {

/// The default, also where it depends on a rank, and also if only other opsets have the operand.
/// `None` if there is none.
Datum default_operand(const ir::Node& node, std::string_view name, analysis::Facts& facts);

/// What the operand means where that is neither `given` nor the default: the opset lacks it and
/// behaves otherwise, or another operand overrules it.
std::optional<Datum> overriding_meaning(const ir::Node& node, std::string_view name,
                                        const Datum& given, analysis::Facts& facts);

/// The operands that the node's opset lacks, and for which it need not behave as the default would.
std::vector<std::string_view> implied_operands(const ir::Node& node);
/// Whether the op has such operands at any opset.
bool ever_implies_operands(const ir::Op& op);

}  // namespace regraft::matcher
