// What a model hides from ONNX's inference, and has to keep hidden. A runtime infers every subgraph
// as it loads a model, even one that never runs, and the checker holds the result against the
// declarations. Both refuse a fault that they could not see before folding.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <vector>

#include "engine/edit/editor.h"

namespace regraft::engine {

/// Says of each decided If whether its branch may take its place. It may not if the other branch is
/// what keeps inference from seeing that an output of the model is falsely declared.
class InlinableIfs {
 public:
  /// Facts must be current.
  explicit InlinableIfs(Editor& editor);
  /// An If with branches of different shapes that was not yet decided has to wait for the next.
  bool contains(const ir::Node& node) const;

 private:
  const analysis::Facts& facts_;
  absl::flat_hash_set<const ir::Node*> cleared_;
};

/// Where a node of a subgraph cannot run, empties the branch if it is never taken, and otherwise
/// hides the node's inputs from inference. Corrects the false declarations of subgraphs' outputs.
void keep_subgraphs_loadable(Editor& editor, const Author& author);

/// Where a rewrite has let ONNX's checker see that an output of the model is falsely declared,
/// hides its shape again. Rules would undo that, so it is for the last stage. Returns the nodes
/// that make the outputs whose false declarations were hidden, which `value_info` must not give
/// away either.
std::vector<const ir::Node*> keep_false_outputs_hidden(Editor& editor, const Author& author);

}  // namespace regraft::engine
