// The windows that convolutions and pools slide over an image, and the sizes that come of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "graph/ops/node_facts.h"

namespace regraft::ops {

/// How a window moves along one spatial axis.
struct Window {
  std::int64_t kernel, dilation, stride, front, back;
  Dim size;  ///< Of the input.

  std::int64_t reach() const { return ((kernel - 1) * dilation) + 1; }

  /// For a pool that rounds up: the padding at the back with which rounding down gives the same
  /// windows, at any size.
  std::int64_t widest_back() const { return std::min(back + stride, reach()) - 1; }

  /// How many windows fit with this padding at the back. The size must be constant.
  std::int64_t count(std::int64_t padding) const {
    return (size.value() + front + padding - reach() + stride) / stride;
  }

  /// Whether rounding up may add a window that starts beyond the input.
  bool may_start_beyond() const {
    const std::int64_t rounded_up = back + stride - 1;
    return size.is_constant() ? count(rounded_up) != count(widest_back())
                              : rounded_up != widest_back();
  }
};

/// Whether the node has `pads` beside `auto_pad`. ONNX follows those, and the runtime does not.
bool has_disputed_pads(const ir::Node& node);

/// One for each spatial axis; none if the kernel is not known, an attribute is out of range, or the
/// pads are disputed. Both shapes have the channels first, and either may be null.
std::vector<Window> windows_of(const ir::Node& node, const ir::Shape* image,
                               const ir::Shape* weights = nullptr);

/// Whether `ceil_mode` may give a pool a last window that starts beyond its input. ONNX Runtime
/// leaves that out at every opset, while ONNX counts it before opset 22.
bool may_drop_last_window(const ir::Node& node, const Window& window);

// The spatial sizes of a result, as ONNX Runtime makes them. The image has at least two axes.

DimList convolved_sizes(const NodeFacts& n, const ir::Shape& image, const ir::Shape* weights);
/// Unknown where ONNX pads otherwise. It does not look at `output_shape`.
DimList transposed_sizes(const NodeFacts& n, const ir::Shape& image, const ir::Shape* weights);
/// Unknown where ONNX may count other windows at the node's opset.
DimList pooled_sizes(const NodeFacts& n, const ir::Shape& image);

}  // namespace regraft::ops
