// ONNX Runtime lags behind ONNX, and loads no model whose opset is newer than its own. So it is
// given such a model at an older opset. Most nodes mean the same there, and each of the others
// becomes a call of a function with its op's definition. No rule has a part in that, so verifying
// can still find fault with a lowering.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/execute/runner.h"
#include "graph/ir/model.h"

namespace regraft::analysis {

/// Of the release in `tools/runtime.txt`.
constexpr std::int64_t kNewestRuntimeOpset = 28;
/// At later ones it lacks kernels for ops that it has at this one.
constexpr std::int64_t kNewestCompleteOpset = 24;

/// Whether regraft knows the opset, and the runtime does not.
bool is_ahead_of_runtime(std::int64_t opset);

/// Nothing unless the model's opset is ahead of the runtime. The result is only fit to be encoded.
/// Throws `RuntimeError` for a node that has no definition.
std::optional<ir::Model> at_older_opset(const EncodedModel& encoded);

}  // namespace regraft::analysis
