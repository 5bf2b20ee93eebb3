// Changes that keep a sketch's parts in step, as far as that can be done without knowing its ops.
#pragma once

#include <cstdint>
#include <vector>

#include "verify/rules/sketch.h"

namespace regraft::verify {

/// Gives an input this type and shape. A constant keeps its elements as far as it can.
void reshape(Sketch::Input& input, ir::DType dtype, std::vector<Sketch::Size> shape);

/// Every input and constant of one element type gets another.
void retype(Sketch& sketch, ir::DType from, ir::DType to);

/// Every dimension of one size gets another, and so does that number in lists of sizes.
void resize(Sketch& sketch, std::int64_t from, std::int64_t to);

std::vector<ir::Number> numbers_of(const ir::Tensor& tensor);

/// Whether it is a short list of integers, such as a shape or axes, and not data.
bool is_structural(const Sketch::Input& input);

}  // namespace regraft::verify
