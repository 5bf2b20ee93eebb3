// Does a model still work where float16 is float16? ONNX Runtime on a CPU does not show that.
#pragma once

#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/ranges/measure.h"

namespace regraft::verify {

/// Adds to the comparison of two models: they differ if a float16 tensor of `other` overflows or
/// vanishes, and its outputs show that. What is as bad in `original` only gets a note.
void check_float16(const ir::Model& original, const ir::Model& other, const CompareOptions& options,
                   const Renames& renames, Comparison& comparison);

}  // namespace regraft::verify
