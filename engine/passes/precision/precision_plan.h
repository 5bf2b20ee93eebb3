// Decides which nodes and constants of a model can be float16.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/edit/editor.h"
#include "engine/passes/precision/kept_nodes.h"
#include "engine/passes/precision/ranges.h"

namespace regraft::engine {

struct PrecisionPlan {
  std::vector<const ir::Value*> constants;  ///< Those that only `nodes` read.
  std::vector<const ir::Node*> nodes;       ///< Each after those that it depends on.
  /// How many nodes compute on the inputs in float32, and have to go on doing so.
  std::size_t kept = 0;
};

/// Functions are left out, since their callers choose their types.
PrecisionPlan plan_precision(Editor& editor, const KeptNodes& kept, const Ranges& measured);

/// Whether this input changes type with its node, as float32 data does and a parameter does not.
bool follows_precision(const ir::Node& node, std::size_t input, const analysis::Facts& facts);

}  // namespace regraft::engine
