// Many of ONNX Runtime's kernels trust their operands, and crash or hang on a malformed node.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>

#include "graph/execute/runtime.h"
#include "graph/ir/graph.h"

namespace regraft::analysis {

class Rehearsals {
 public:
  /// Whether the node may be run in this process; `model` holds it alone. The ops that exporters
  /// leave to be folded by the thousand may. Any other must first succeed in a child process.
  bool is_safe_to_run(const ir::Node& node, const std::string& model, const Session::Feeds& feeds);

 private:
  /// Trying these again at every turn might take long.
  absl::flat_hash_set<std::string> failed_;
};

}  // namespace regraft::analysis
