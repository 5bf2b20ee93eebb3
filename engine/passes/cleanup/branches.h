// What a model hides from ONNX's inference, and has to keep hidden. A runtime infers every subgraph
// as it loads a model, even one that never runs, and the checker holds the result against the
// declarations. Both refuse a fault that they could not see before folding.
#pragma once

#include <vector>

#include "engine/edit/editor.h"

namespace regraft::engine {

/// Where a node of a subgraph cannot run, empties the branch if it is never taken, and otherwise
/// hides the node's inputs from inference. Corrects the false declarations of subgraphs' outputs.
void keep_subgraphs_loadable(Editor& editor, const Author& author);

/// Where a rewrite has let ONNX's checker see that an output of the model is falsely declared,
/// hides its shape again. Rules would undo that, so it is for the last stage. Returns the nodes
/// that make the outputs whose false declarations were hidden, which `value_info` must not give
/// away either.
std::vector<const ir::Node*> hide_false_declarations(Editor& editor, const Author& author);

}  // namespace regraft::engine
