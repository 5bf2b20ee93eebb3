// Decides which nodes and constants of a model can change their precision.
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
  /// Those that compute in the old type, and have to go on doing so.
  std::vector<const ir::Node*> kept;
  ir::DType half = ir::DType::Float16;  ///< The type that it is from or to; of two, the coarser.
};

inline bool is_half(ir::DType dtype) {
  return dtype == ir::DType::Float16 || dtype == ir::DType::BFloat16;
}

// Functions are left out, since their callers choose their types.

PrecisionPlan plan_halving(ir::DType half, Editor& editor, const KeptNodes& kept,
                           const Ranges& measured);
/// From both half types to float32. In `widening_plan.cc`.
PrecisionPlan plan_widening(const ir::Model& model, const analysis::Facts& facts);

/// Whether this input is halved with its node, as float32 data does and a parameter does not.
bool follows_precision(const ir::Node& node, std::size_t input, const analysis::Facts& facts);

}  // namespace regraft::engine
