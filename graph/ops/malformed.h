// Invalid nodes on which ONNX's inference would crash or hang.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "graph/ops/inference.h"

namespace regraft::ops {

using KnownInputs = std::span<const ir::KnownInput>;

/// What is wrong with the node; empty if it is none of those. It must have its required parts.
std::string malformation(const ir::Node& node, KnownInputs inputs);

// What the functions of records share.

/// For an attribute that ONNX divides by, or indexes with as an `int`.
std::string check_at_least(const ir::Node& node, std::string_view attribute, std::int64_t lowest);
/// Null if it is not known.
const ir::Shape* known_shape(KnownInputs inputs, std::size_t index);

}  // namespace regraft::ops
