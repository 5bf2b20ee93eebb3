// Many of ONNX Runtime's kernels trust their operands, and crash or hang on a malformed node.
#pragma once

#include <string_view>

#include "analysis/runtime.h"
#include "ir/graph.h"

namespace regraft::analysis {

/// Whether the node may be run in this process; `model` holds it alone. The ops that exporters
/// leave to be folded by the thousand may. Any other must first succeed in a child process.
bool is_safe_to_run(const ir::Node& node, std::string_view model, const Session::Feeds& feeds);

}  // namespace regraft::analysis
