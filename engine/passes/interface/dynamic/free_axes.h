// Where a tensor has a dimension that is being freed, and where a Reshape takes it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "graph/ir/graph.h"
#include "graph/sizes/dims.h"

namespace regraft::engine {

/// The part of an axis whose size changes. An axis that was `outer * was * inner` long, in that
/// order of its elements, becomes `outer * now * inner`.
struct FreePart {
  std::size_t axis;
  ir::Dim was, now;
  ir::Dim outer = 1;
  const ir::Value* source = nullptr;  ///< A tensor with an axis of size `now`, if no input has one.

  bool operator==(const FreePart& other) const {
    return axis == other.axis && now == other.now && outer == other.outer;
  }
};
using FreeParts = std::vector<FreePart>;

/// What `shape` becomes. An axis is unknown if it cannot be proved to hold its parts.
ir::Shape freed_shape(ir::Shape shape, std::span<const FreePart> parts, analysis::Dims& dims);

/// The part as it lies in axis `axis` when a tensor of the old shape `from` is given the shape
/// `to`. Nothing unless it provably lies whole within that axis.
std::optional<FreePart> lies_in(std::size_t axis, FreePart part, const ir::Shape& from,
                                const ir::Shape& to, analysis::Dims& dims);

/// The same for the axis that an author would have put it in. A part of size 1 may fit several.
/// Any of them keeps the elements in order, but the wrong one is refused further on.
std::optional<FreePart> place_in(const FreePart& part, const ir::Shape& from, const ir::Shape& to,
                                 analysis::Dims& dims);

}  // namespace regraft::engine
