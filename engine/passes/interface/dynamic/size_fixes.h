// Drafts that stand in for operands in which a size was fixed. Each may throw `Refusal`.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/edit/edit.h"

namespace regraft::engine {

/// A vector that holds `entries`. Those that are unknown are taken from `operand`.
const ir::Value& with_entries(const ir::Value& operand, const std::vector<ir::Dim>& entries,
                              Edit& edit);

/// Whether all entries along the axis provably hold the same.
bool is_uniform(const ir::Value& value, std::size_t axis, const analysis::Facts& facts);
const ir::Value& first_entry(const ir::Value& value, std::size_t axis, Edit& edit);
const ir::Value& repeated(const ir::Value& value, std::size_t axis, ir::Dim times, Edit& edit);

/// What a Reshape to `to` makes of each of the `rows` entries of `data`, with the entries
/// along `axis`, where `to` has a 1. In `data`, the axes in front of them have `before` elements.
const ir::Value& reshape_by_rows(const ir::Value& data, ir::Dim before, ir::Dim rows, ir::Shape to,
                                 std::size_t axis, Edit& edit);

/// What a Gather or GatherND makes if each of `rows` equal pieces of its data's axis is indexed
/// alone. The results follow each other in a tensor of shape `result`.
const ir::Value& gather_by_rows(const ir::Node& node, std::size_t axis, ir::Dim rows,
                                const ir::Shape& result, Edit& edit);

}  // namespace regraft::engine
