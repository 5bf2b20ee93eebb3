// Keeps metadata, sharding specs and the names of dimensions true after a firing.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "engine/edit/commit.h"

namespace regraft::engine {

/// In a node's metadata, the id of the rule or pass that made it.
constexpr std::string_view kRuleKey = "regraft.rule";

/// An old node, and a new one.
using NodePairs = std::span<const std::pair<const ir::Node*, const ir::Node*>>;

/// A copy gets all that its original has. Any new node gets the metadata of the node whose result
/// it helps to make, and for the keys that this lacks, that of the other nodes that were removed.
void pass_annotations_on(ir::Model& model, NodePairs copies, NodePairs successions,
                         const Outcome& outcome);

/// Leaves open each dimension that has this name, or an expression with it, except in the model's
/// inputs. ONNX Runtime takes tensors whose dimensions have the same names for the same size.
void drop_dim_name(std::string_view name, ir::Model& model);

}  // namespace regraft::engine
