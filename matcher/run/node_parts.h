// A node's op, outputs, inputs and attributes, as a pattern sees them.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>

#include "graph/facts/facts.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

using Data = absl::InlinedVector<Datum, 4>;

/// The first that is not left out; null if there is none.
const ir::Value* first_output(const ir::Node& node);

/// Whether a node of one of the pattern's ops makes the value, as an output that it can stand for.
bool is_made_as(const ir::Value& value, const NodePattern& pattern);

/// An output that the pattern does not mention and may not ignore; null if there is none.
const ir::Value* unmentioned_output(const NodePattern& pattern, const ir::Node& node);

/// What the names of the pattern's line must fit. Nothing for a Split into another number of parts.
std::optional<Data> named_outputs(const NodePattern& pattern, const ir::Node& node);

/// What the pattern's inputs must fit. Those that it takes by keyword are absent.
Data positional_inputs(const NodePattern& pattern, const ir::Node& node,
                       const analysis::Facts& facts);

Rest unmentioned_attributes(const NodePattern& pattern, const ir::Node& node);

}  // namespace regraft::matcher
