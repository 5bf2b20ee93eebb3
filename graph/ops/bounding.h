// What the `bounds` function of an op's record is given.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <limits>

#include "graph/ops/node_facts.h"

namespace regraft::ops {

using analysis::Bounds;

/// Without the lowest, whose negation and quotient by -1 overflow.
constexpr Bounds kFitsInt32{-std::numeric_limits<std::int32_t>::max(),
                            std::numeric_limits<std::int32_t>::max()};

/// A node, one of whose outputs holds integers. The function need not mind the output's type:
/// bounds that it cannot hold are dropped.
struct Bounding : NodeFacts {
  std::size_t output;
  absl::FunctionRef<Bounds(const ir::Value&)> of;

  /// Of the elements of an input; no bounds if it is left out, or holds no integers.
  Bounds operator[](std::size_t index) const {
    return node.input(index) ? of(*node.input(index)) : Bounds();
  }
  /// Of the first input's size along an axis, which may count from the back.
  Bounds size(Dim axis) const {
    const auto place = shape(0) ? normalize_axis(axis, shape(0)->size()) : std::nullopt;
    return place ? dims.bounds((*shape(0))[*place]) : Bounds{.low = 0};
  }
};

/// For arithmetic that wraps around, after which one end says nothing without the other.
inline Bounds unless_wrapped(Bounds bounds) { return bounds.is_finite() ? bounds : Bounds(); }

}  // namespace regraft::ops
