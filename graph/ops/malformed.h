// Invalid nodes on which ONNX's inference would crash or hang. For the sources of `ir/` alone.
#pragma once

#include <span>
#include <string>

#include "graph/ops/inference.h"

namespace regraft::ir {

/// What is wrong with the node; empty if it is none of those. It must have its required parts.
std::string malformation(const Node& node, std::span<const KnownInput> inputs);

}  // namespace regraft::ir
