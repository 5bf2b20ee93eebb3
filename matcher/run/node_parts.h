// A node's op, outputs, inputs and attributes, as a pattern sees them.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <string_view>
#include <vector>

#include "graph/facts/facts.h"
#include "matcher/lower/code.h"

namespace regraft::matcher {

using Views = absl::InlinedVector<View, 6>;

/// The first that is not left out; null if there is none.
const ir::Value* first_output(const ir::Node& node);

/// Whether a node of one of the pattern's ops makes the value, as an output that it can stand for.
bool is_made_as(const Code& code, const ir::Value& value, const code::NodePattern& pattern);

/// Whether a match whose root is in `graph` may have the node: one of that graph, or of a graph
/// around it. The rewrite would move its work to the root, so a loop's body does not reach a node
/// that is costly to repeat, or that may give another result each time.
bool is_in_reach(const ir::Node& node, const ir::Graph* graph, const analysis::Facts& facts);

/// An output that the pattern does not mention and may not ignore; null if there is none.
const ir::Value* unmentioned_output(const Code& code, const code::NodePattern& pattern,
                                    const ir::Node& node);

/// What the names of the pattern's line must fit. Nothing for a Split into another number of parts.
std::optional<Views> named_outputs(const Code& code, const code::NodePattern& pattern,
                                   const ir::Node& node);

/// What the inputs of a node's pattern must fit. Those that it takes by keyword are absent.
Views positional_inputs(const Code& code, const code::Pattern& pattern, const ir::Node& node,
                        const analysis::Facts& facts);

std::vector<std::string_view> unmentioned_attributes(const Code& code,
                                                     const code::NodePattern& pattern,
                                                     const ir::Node& node);

}  // namespace regraft::matcher
