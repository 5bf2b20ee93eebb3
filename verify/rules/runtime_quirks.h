// Where a difference between two runs is the runtime's doing, and no rule's.
#pragma once

#include <optional>

#include "verify/rules/sketch.h"

namespace regraft::verify {

/// Whether ONNX's checker may take the graph, though nothing says what it computes.
bool is_undefined(const Sketch& sketch);
/// Whether that cannot be told, since inference does not know a size that such a node reads.
bool may_be_undefined(const Sketch& sketch, const Inferred& inferred);
/// Such a node has no deviation to divide by, and makes its result of rounding errors.
bool normalizes_one_element(const Sketch& sketch, const Inferred& inferred);
/// A function such as Selu is computed in one way for whole vectors, and in another for the rest.
bool has_approximate_kernel(const Sketch& sketch);
bool is_random(const ir::Model& model);
/// Many of the runtime's kernels refuse an empty tensor, or mistreat it.
bool is_safe_on_empty(const ir::Model& model);

/// With every node's results as further outputs.
std::optional<ir::Model> with_inner_outputs(Sketch sketch);
/// With Identities after each float16 result, which make the runtime round it. Nothing if no node
/// reads one.
std::optional<ir::Model> with_forced_rounding(Sketch sketch);

}  // namespace regraft::verify
