// The tensors of one run of a model, and what becomes of them at a changed interface.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "verify/inputs/feeder.h"

namespace regraft::verify {

struct Sample {
  Feeding feeding;  ///< Without its inputs.
  std::map<std::string, analysis::RuntimeValue> values;
};

/// The nearest values that `dtype` has; a fraction is cut off, as by a Cast. Null unless both types
/// are numbers.
ir::TensorRef converted(const ir::TensorRef& tensor, ir::DType dtype);

/// The entries as one batch: each tensor in `axes` is joined along its axis, and the others are the
/// first entry's. Nothing if the entries differ in shape, or hold no numbers.
std::optional<Sample> stacked(std::span<const Sample> entries,
                              const std::map<std::string, std::size_t>& axes);

}  // namespace regraft::verify
