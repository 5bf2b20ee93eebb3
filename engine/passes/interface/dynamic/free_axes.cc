#include "engine/passes/interface/dynamic/free_axes.h"

#include <algorithm>

namespace regraft::engine {

using ir::Dim;
using ir::Shape;

Shape freed_shape(Shape shape, std::span<const FreePart> parts, analysis::Dims& dims) {
  for (const FreePart& part : parts)
    shape[part.axis] = dims.divide_exactly(shape[part.axis], part.was);
  for (const FreePart& part : parts) shape[part.axis] = dims.multiply(shape[part.axis], part.now);
  return shape;
}

std::optional<FreePart> lies_in(std::size_t axis, FreePart part, const Shape& from, const Shape& to,
                                analysis::Dims& dims) {
  if (axis >= to.size()) return std::nullopt;
  const Dim before = dims.multiply(dims.product(std::span(from).first(part.axis)), part.outer);
  part.axis = axis;
  part.outer = dims.divide_exactly(before, dims.product(std::span(to).first(axis)));
  const Dim inner = dims.divide_exactly(to[axis], dims.multiply(part.outer, part.was));
  return inner.is_known() ? std::optional(part) : std::nullopt;
}

std::optional<FreePart> place_in(const FreePart& part, const Shape& from, const Shape& to,
                                 analysis::Dims& dims) {
  const auto after = std::span(from).subspan(part.axis + 1);
  // An axis of its own is best. Next is one that leaves the following axes as they are, as in
  // [seq, 1, n] to [seq, n], and then the front of an axis.
  const auto merit = [&](const FreePart& placed) {
    if (to[placed.axis] == part.was) return 3;
    if (!after.empty() && std::ranges::equal(std::span(to).subspan(placed.axis + 1), after))
      return 2;
    return placed.outer == 1 ? 1 : 0;
  };
  std::optional<FreePart> best;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    const std::optional<FreePart> placed = lies_in(axis, part, from, to, dims);
    if (placed && (!best || merit(*placed) > merit(*best))) best = placed;
  }
  return best;
}

}  // namespace regraft::engine
