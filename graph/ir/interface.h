// Which values callers of the model see.
#pragma once

#include <algorithm>

#include "graph/ir/graph.h"

namespace regraft::analysis {

inline bool is_in_main_graph(const ir::Value& value) {
  return value.graph && !value.graph->owner && !value.graph->function;
}

inline bool is_model_input(const ir::Value& value) {
  return value.is_input && is_in_main_graph(value);
}

/// Whether its own graph returns it, be that a subgraph or a function's body.
inline bool is_graph_output(const ir::Value& value) {
  const auto is_result = [&](const ir::Use& use) { return use.node == value.graph->results; };
  return value.named_uses > 0 && std::ranges::any_of(value.uses, is_result);
}

inline bool is_model_output(const ir::Value& value) {
  return is_in_main_graph(value) && is_graph_output(value);
}

}  // namespace regraft::analysis
