// Seeded elements for one input.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/ir/tensor.h"
#include "graph/support/dice.h"
#include "verify/inputs/recipe.h"
#include "verify/inputs/roles.h"

namespace regraft::verify {

struct TensorRequest {
  ir::DType dtype;
  std::vector<std::int64_t> dims;
  const InputRole& role;
  const Recipe& recipe;
  /// The sizes that positions and lengths have to fit.
  std::int64_t sequence = 3, cache = 0;
  std::optional<std::int64_t> index_limit;
  std::optional<double> mode;
};

/// Null if it would be huge, or its type has no such values.
ir::TensorRef make_up(const TensorRequest& request, Dice& dice);

/// The nearest value that `dtype` has; a fraction is cut off, as by a Cast.
ir::Number nearest(ir::Number number, ir::DType dtype);

}  // namespace regraft::verify
