// Puts a copy of a local function's body in the place of each call from the main graph. The calls
// in those copies are met on the next turn, and `prune` then removes the functions.

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "engine/passes/pass.h"

namespace regraft::engine {
namespace {

bool calls_itself(const ir::Function& function) {
  absl::flat_hash_set<const ir::Function*> reached;
  std::vector<const ir::Function*> pending{&function};
  while (!pending.empty()) {
    const ir::Graph& body = *pending.back()->body;
    pending.pop_back();
    ir::for_each_node(body, [&](const ir::Node& node) {
      if (node.op->function && reached.insert(node.op->function).second)
        pending.push_back(node.op->function);
    });
  }
  return reached.contains(&function);
}

void inline_functions(Editor& editor, const Author& author) {
  for (const ir::Function& function : editor.model().functions()) {
    if (function.body && calls_itself(function)) {
      throw Error(
          editor.model().source,
          fmt::format("function '{}' calls itself, so it cannot be inlined", function.full_name()));
    }
  }
  editor.walk_graphs([&](const ir::Graph& graph) {
    if (graph.function) return;
    editor.walk(graph, [&](const ir::Node& call) {
      if (!call.op->function || call.outputs.empty() || call.is_unused()) return;
      editor.apply(author, call, [&](Edit& edit) {
        edit.replace_outputs(call, edit.add_copy(*call.op->function->body, &call));
      });
    });
  });
}

}  // namespace

Pass inline_functions_pass() {
  return {
      .id = "inline-functions",
      .why = "Replaces each call of a local function with its body, so that rules see through it.",
      .configure = without_options<inline_functions>};
}

}  // namespace regraft::engine
