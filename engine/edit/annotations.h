// The metadata and the sharding specs of a firing's new nodes.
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

}  // namespace regraft::engine
