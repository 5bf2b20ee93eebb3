// What is known of one value.
#pragma once

#include <absl/container/node_hash_map.h>
#include <absl/container/node_hash_set.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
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
  /// How many elements it has, if its shape is static and that fits an int64.
  std::optional<std::int64_t> element_count() const;
  /// The contents, if every element is a constant.
  std::optional<std::vector<std::int64_t>> integers() const;
  /// The contents, if they are one element; otherwise unknown.
  ir::Dim element() const;
  /// The constant, or one made from the contents; null if they are not all constants.
  ir::TensorRef tensor() const;

  bool operator==(const Fact&) const = default;
};

/// A fact for each value's id. Most say only a type that many values have, and those are stored
/// once. A reference stays valid, but may go on showing what was known before a `set`.
class FactStore {
 public:
  FactStore() = default;
  FactStore(const FactStore&) = delete;
  FactStore& operator=(const FactStore&) = delete;

  const Fact& operator[](std::uint32_t id) const { return *by_id_[id]; }
  void set(std::uint32_t id, Fact fact);
  /// The same, and returns the earlier fact.
  Fact exchange(std::uint32_t id, Fact fact);
  /// Nothing is known of the new ids.
  void grow(std::size_t count);

 private:
  struct HashOfType {
    std::size_t operator()(const Fact& fact) const;
  };

  std::vector<const Fact*> by_id_;
  absl::node_hash_set<Fact, HashOfType> shared_;
  absl::node_hash_map<std::uint32_t, Fact> own_;
  const Fact nothing_{};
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
  FactStore facts_;
};

/// Whether the types differ in what is known of both.
bool differs(const ir::Type& a, const ir::Type& b, absl::FunctionRef<bool(Dim, Dim)> sizes_differ);
/// Whether it is proved that no value has both types.
bool contradicts(const ir::Type& a, const ir::Type& b, Dims& dims);

}  // namespace regraft::analysis
