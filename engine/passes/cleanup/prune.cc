// Removes what no output depends on. A firing takes along whatever it leaves unused, so this finds
// what the model came with, and the functions that have lost their last caller.

#include <absl/container/flat_hash_map.h>

#include "engine/passes/pass.h"

namespace regraft::engine {
namespace {

void prune_graph(Editor& editor, const Author& author, const ir::Graph& graph) {
  editor.walk(graph, [&](const ir::Node& node) {
    if (node.is_unused()) editor.apply(author, node, [&](Edit& edit) { edit.remove(node); });
  });
  for (const ir::Value* value : graph.initializers) {
    if (!editor.model().is_fixed(*value) || !value->uses.empty()) continue;
    editor.apply(author, graph, [&](Edit& edit) { edit.remove(*value); });
  }
}

/// Callers go before what they call, so that no call is ever left without its function.
void prune_functions(Editor& editor, const Author& author) {
  absl::flat_hash_map<const ir::Function*, std::size_t> calls;
  editor.model().for_each_node([&](const ir::Node& node) { ++calls[node.op->function]; });
  std::vector<const ir::Function*> uncalled;
  for (const ir::Function& function : editor.model().functions()) {
    if (function.body && calls[&function] == 0) uncalled.push_back(&function);
  }
  for (std::size_t next = 0; next < uncalled.size(); ++next) {
    const ir::Function& function = *uncalled[next];
    for (const ir::Graph* graph : function.graphs()) {
      ir::for_each_node(*graph, [&](const ir::Node& node) {
        if (node.op->function && --calls[node.op->function] == 0)
          uncalled.push_back(node.op->function);
      });
    }
    editor.apply(author, *function.body, [&](Edit& edit) { edit.remove(function); });
  }
}

void prune(Editor& editor, const Author& author) {
  editor.walk_graphs([&](const ir::Graph& graph) { prune_graph(editor, author, graph); });
  prune_functions(editor, author);
}

}  // namespace

Pass prune_pass() {
  return {.id = "prune",
          .why = "Removes the nodes, initializers and functions that no output depends on.",
          .configure = without_options<prune>};
}

}  // namespace regraft::engine
