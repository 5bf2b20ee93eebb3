// Pools with `ceil_mode` across opset 22.
//
// From there on, a last window that would start beyond the input is left out. ONNX Runtime leaves
// it out at every opset, while ONNX's inference counts it before 22, so that the sizes that follow
// are wrong and the model may not load.
#pragma once

#include "engine/passes/opset/opset_breaks.h"
#include "engine/passes/pass.h"

namespace regraft::engine {

constexpr std::int64_t kLastWindowDroppedSince = 22;

/// Whether the node is a pool that may have such a window.
bool may_drop_last_window(const ir::Node& node, analysis::Facts& facts);

/// Gives that pool the same windows by padding alone, on which all opsets agree, or refuses it.
void pad_instead_of_rounding_up(Conversion& conversion);

/// For a model that has just come up across opset 22 with such a pool, and may declare the sizes
/// that the extra window gave. Drops those in `value_info`.
void drop_inferred_sizes(Editor& editor, const Author& author);

}  // namespace regraft::engine
