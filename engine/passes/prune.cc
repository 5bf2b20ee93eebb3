// Removes what no output depends on. A firing takes along whatever it leaves unused, so this finds
// what the model came with, and the functions that have lost their last caller.

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/pass.h"

namespace regraft::engine {
namespace {

void prune_nodes(Editor& editor, const Author& author) {
  std::vector<const ir::Node*> nodes;
  editor.model().for_each_node([&](const ir::Node& node) { nodes.push_back(&node); });
  // Outer nodes first: what a dead one holds goes with it.
  for (const ir::Node* node : nodes) {
    if (node->graph && node->is_unused())
      editor.apply(author, *node, [&](Edit& edit) { edit.remove(*node); });
  }
}

void prune_initializers(Editor& editor, const Author& author) {
  editor.model().for_each_graph([&](const ir::Graph& graph) {
    for (const ir::Value* value : graph.initializers) {
      if (!editor.model().is_fixed(*value) || !value->uses.empty()) continue;
      editor.apply(author, graph, [&](Edit& edit) { edit.remove(*value); });
    }
  });
}

void prune_functions(Editor& editor, const Author& author) {
  absl::flat_hash_set<const ir::Function*> called;
  std::vector<const ir::Graph*> pending{&editor.model().main_graph()};
  while (!pending.empty()) {
    const ir::Graph& graph = *pending.back();
    pending.pop_back();
    ir::for_each_node(graph, [&](const ir::Node& node) {
      const ir::Function* callee = node.op->function;
      if (callee && called.insert(callee).second)
        std::ranges::copy(callee->graphs(), std::back_inserter(pending));
    });
  }
  for (const ir::Function& function : editor.model().functions()) {
    if (!function.body || called.contains(&function)) continue;
    editor.apply(author, *function.body, [&](Edit& edit) { edit.remove(function); });
  }
}

void prune(Editor& editor, const Author& author) {
  prune_nodes(editor, author);
  prune_functions(editor, author);
  prune_initializers(editor, author);
}

}  // namespace

Pass prune_pass() {
  return {.id = "prune",
          .why = "Removes the nodes, initializers and functions that no output depends on.",
          .configure = [](const Yaml::Fields& /*options*/) -> RunPass { return prune; }};
}

}  // namespace regraft::engine
