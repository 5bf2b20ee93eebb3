// What is known of one value.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <optional>
#include <vector>

#include "graph/ir/graph.h"
#include "graph/ir/tensor.h"
#include "graph/ir/type.h"
#include "graph/sizes/dims.h"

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
  /// The contents, if they are one element; otherwise unknown.
  ir::Dim element() const;
  /// The constant, or one made from the contents; null if they are not all constants.
  ir::TensorRef tensor() const;

  bool operator==(const Fact&) const = default;
};

/// The facts of a model's values, for those who only read them. `Facts` keeps them current.
class FactTable {
 public:
  /// Every dimension in a tensor's shape is a constant or a symbol, never unknown.
  const Fact& of(const ir::Value& value) const { return facts_[value.id]; }
  Dims& dims() { return dims_; }

 protected:
  FactTable() = default;
  /// For a table that shares the symbols of another, which must outlive it.
  explicit FactTable(Dims& dims) : dims_(dims) {}

  Dims own_dims_;
  Dims& dims_ = own_dims_;
  std::deque<Fact> facts_;
};

/// Whether the types differ in what is known of both.
bool differs(const ir::Type& a, const ir::Type& b, absl::FunctionRef<bool(Dim, Dim)> sizes_differ);
/// Whether no value can provably have both types.
bool contradicts(const ir::Type& a, const ir::Type& b, Dims& dims);

}  // namespace regraft::analysis
