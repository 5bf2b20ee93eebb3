// Where a difference between two runs is the runtime's doing, and no rule's.
#pragma once

#include <optional>

#include "verify/rules/sketch.h"

namespace regraft::verify {

/// Whether ONNX's checker may take the graph, though nothing says what it computes.
bool is_undefined(const Sketch& sketch);
/// Such a node has no deviation to divide by, and makes its result of rounding errors.
bool normalizes_one_element(const Sketch& sketch, const Inferred& inferred);
bool is_random(const ir::Model& model);
/// Many of the runtime's kernels refuse an empty tensor, or mistreat it.
bool is_safe_on_empty(const ir::Model& model);

/// With every node's results as further outputs.
std::optional<ir::Model> with_inner_outputs(Sketch sketch);
/// With Identities after each float16 result, which make the runtime round it. Nothing if no node
/// reads one.
std::optional<ir::Model> with_forced_rounding(Sketch sketch);

}  // namespace regraft::verify
