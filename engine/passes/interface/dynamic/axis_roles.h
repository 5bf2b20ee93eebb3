// What an op does with one axis of one input, and so whether that axis may have another size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/facts/facts.h"

namespace regraft::engine {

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

/// The input's rank must be known, and `size` is what the axis had when the model was exported. Ops
/// that take a shape as an operand, and those with subgraphs, are `Fixed` here.
AxisRole role_of_axis(const ir::Node& node, std::size_t input, std::size_t axis, ir::Dim size,
                      analysis::Facts& facts);

}  // namespace regraft::engine
