// What the verifier needs to suggest `--keep-float32`.
#pragma once

#include <string>

#include "graph/ir/graph.h"

namespace regraft::engine {

/// What `keep_float32` knows a node by: its name, or failing that its first output's.
const std::string& name_to_match(const ir::Node& node);

}  // namespace regraft::engine
