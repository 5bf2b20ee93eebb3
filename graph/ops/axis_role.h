// What an op does with one axis of one input, and so whether that axis may have another size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/ops/node_facts.h"

namespace regraft::ops {

struct AxisRole {
  enum class Kind : std::uint8_t {
    Fixed,    ///< The node is made for the present size, or nothing is known of it.
    Apart,    ///< Each entry along the axis gives its own entry of the results.
    Mixed,    ///< Any size will do, but the entries act on each other.
    Resized,  ///< The same, and the results have another size there.
    Ignored,
  };
  /// An axis of another input that has to be as long.
  struct Partner {
    std::size_t input, axis;
    bool broadcasts = false;  ///< Or of size 1.
  };

  static constexpr std::size_t kNowhere = SIZE_MAX;

  Kind kind = Kind::Fixed;
  /// The axis in each output; the last counts for those that follow. Empty if none has it.
  std::vector<std::size_t> results;
  std::vector<Partner> partners;

  std::size_t result(std::size_t output) const {
    return results.empty() ? kNowhere : results[std::min(output, results.size() - 1)];
  }
};
using Partners = std::vector<AxisRole::Partner>;

/// One axis of one input of a node that fits its schema.
struct Axis : NodeFacts {
  std::size_t index, axis;
  Dim size;  ///< What the axis had when the model was exported.

  std::size_t rank_of(std::size_t other) const { return shape(other) ? shape(other)->size() : 0; }
  std::size_t rank() const { return rank_of(index); }
  std::size_t from_back() const { return rank() - axis; }
  bool is_at(Dim written) const { return normalize_axis(written, rank()) == axis; }

  /// The op's `axis`, counted from the front of input 0.
  std::size_t its_axis(std::int64_t otherwise) const;
  /// A list of axes, counted from the front; nothing if one is not known.
  static std::optional<std::vector<std::size_t>> axes(const std::optional<DimList>& written,
                                                      std::size_t among);
  /// The other inputs below `count` that reach this axis when they are aligned at the back.
  Partners broadcast_partners(std::size_t count) const;
  Partners same_axis_of(std::initializer_list<std::size_t> others) const;
};

/// `Fixed` if the rank of an input is not known, and for ops that take a shape as an operand or
/// have subgraphs.
AxisRole role_of_axis(const Axis& a);

// What the functions of records share.

inline AxisRole same_axis(const Axis& a) { return {AxisRole::Kind::Apart, {a.axis}}; }
AxisRole broadcast_axis(const Axis& a);
/// For a first input whose scale is the second.
AxisRole quantization_axis(const Axis& a);

/// For a product of the matrices in the first input and in `right`, with any `trans` attributes,
/// to which `addend` is added.
AxisRole factor_axis(const Axis& a, std::size_t right, std::size_t addend);
template <std::size_t Right, std::size_t Addend = AxisRole::kNowhere>
AxisRole product_axis(const Axis& a) {
  return factor_axis(a, Right, Addend);
}

/// Batch, channels, and spatial axes, with which the op does `Spatial`.
template <AxisRole::Kind Spatial>
AxisRole image_axis(const Axis& a) {
  return a.axis == 1 ? AxisRole()
                     : AxisRole{a.axis == 0 ? AxisRole::Kind::Apart : Spatial, {a.axis}};
}

std::size_t count_below(std::span<const std::size_t> axes, std::size_t limit);

/// A place that is counted from the front may have been worked out from the size, unless it is one
/// of the first two, or lies past the end.
bool may_come_from_size(Dim place, Dim size);

}  // namespace regraft::ops
