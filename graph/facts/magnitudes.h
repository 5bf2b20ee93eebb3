// How large the elements of a constant are, which bounds what it can do to a rounding error.
#pragma once

#include <limits>
#include <optional>

#include "graph/ir/tensor.h"

namespace regraft::analysis {

struct Magnitudes {
  double smallest = std::numeric_limits<double>::infinity();  ///< Of the elements that are not 0.
  double largest = 0;                                         ///< NaN if one of them is.
};

/// Streams the tensor, so it suits weights of any size. Nothing for integers, and for floats of a
/// byte or less.
std::optional<Magnitudes> magnitudes(const ir::Tensor& tensor);

/// Whether the first elements are many different fractions, as those of trained weights are. A sum
/// of products with such numbers is rounded anyway, unlike one with the weights of a box filter, a
/// permutation or a change of units.
bool is_trained(const ir::Tensor& tensor);

}  // namespace regraft::analysis
