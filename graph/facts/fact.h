// What is known of one value.
#pragma once

#include <optional>
#include <vector>

#include "graph/ir/tensor.h"
#include "graph/ir/type.h"

namespace regraft::analysis {

/// Larger tensors are data, not shapes.
constexpr std::int64_t kMostTrackedElements = 64;

/// Holds in every run that computes the value without an error.
struct Fact {
  ir::Type type;
  /// Set for the output of a Constant, and for an initializer that callers cannot override.
  ir::TensorRef constant;
  /// The elements of a small integer or boolean tensor, in order; any of them may be unknown.
  std::optional<std::vector<ir::Dim>> contents;

  static Fact of(ir::TensorRef tensor);

  std::optional<std::int64_t> rank() const;
  /// The shape, if every dimension is a constant.
  std::optional<std::vector<std::int64_t>> static_shape() const;
  /// The contents, if every element is a constant.
  std::optional<std::vector<std::int64_t>> integers() const;
  /// The constant, or one made from the contents; null if they are not all constants.
  ir::TensorRef tensor() const;

  bool operator==(const Fact&) const = default;
};

}  // namespace regraft::analysis
