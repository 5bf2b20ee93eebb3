// The part of a graph that lies between two sets of tensors.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <utility>
#include <vector>

#include "graph/ir/graph.h"

namespace regraft::engine {

struct Region {
  absl::flat_hash_set<const ir::Node*> nodes;
  /// The values that it starts from, each with a reader, which is null if it is only an end.
  std::vector<std::pair<const ir::Value*, const ir::Node*>> sources;

  bool starts_from(const ir::Value& value) const;
};
/// Goes back from `ends` through the nodes of `graph`, and not past `starts`.
Region find_region(const ir::Graph& graph, const ir::Values& starts, const ir::Values& ends);

}  // namespace regraft::engine
