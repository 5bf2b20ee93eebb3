#include "graph/ops/windows.h"

#include <absl/functional/function_ref.h>

#include <optional>
#include <string_view>

#include "graph/ops/transfer.h"

namespace regraft::ops {
namespace {

/// Products of two of a window's numbers must not overflow.
constexpr std::int64_t kWidestWindow = std::int64_t{1} << 30U;

/// A list of `count` numbers, which are all `lowest` if the node leaves it out.
std::optional<Sizes> window_attribute(const ir::Node& node, std::string_view name,
                                      std::size_t count, std::int64_t lowest) {
  const ir::Attribute* attribute = node.attribute(name);
  if (!attribute) return Sizes(count, lowest);
  const auto written = attribute->all<std::int64_t>();
  const auto fits = [&](std::int64_t each) { return each >= lowest && each <= kWidestWindow; };
  if (written.size() != count || !std::ranges::all_of(written, fits)) return std::nullopt;
  return Sizes(written.begin(), written.end());
}

std::optional<Sizes> kernel_of(const ir::Node& node, const ir::Shape* weights) {
  if (const ir::Attribute* written = node.attribute("kernel_shape"))
    return window_attribute(node, "kernel_shape", written->all<std::int64_t>().size(), 1);
  Sizes kernel;
  for (std::size_t axis = 2; weights && axis < weights->size(); ++axis) {
    const Dim size = (*weights)[axis];
    if (!size.is_constant() || size.value() < 1 || size.value() > kWidestWindow)
      return std::nullopt;
    kernel.push_back(size.value());
  }
  return kernel;
}

DimList map_windows(const ir::Node& node, const ir::Shape& image, const ir::Shape* weights,
                    absl::FunctionRef<Dim(const Window&, std::size_t axis)> size_of) {
  const std::vector<Window> windows = windows_of(node, &image, weights);
  DimList sizes(image.size() - 2);
  for (std::size_t axis = 0; windows.size() == sizes.size() && axis < sizes.size(); ++axis)
    sizes[axis] = size_of(windows[axis], axis);
  return sizes;
}

/// The input's size with its padding, less what the first window covers, plus one stride.
Dim room_for(const Window& window, std::int64_t back, Dims& dims) {
  return dims.add(window.size, window.front + back - window.reach() + window.stride);
}

/// A negative count is an error in any run. The clamp lets later nodes rely on that.
Dim count_in(Dim room, const Window& window, Dims& dims) {
  return dims.max(dims.floor_divide(room, window.stride), 0);
}

}  // namespace

bool has_disputed_pads(const ir::Node& node) {
  const ir::Attribute* pads = node.attribute("pads");
  return pads && (pads_itself(node) || node.text("auto_pad") == "VALID") &&
         std::ranges::any_of(pads->all<std::int64_t>(), [](std::int64_t pad) { return pad != 0; });
}

std::vector<Window> windows_of(const ir::Node& node, const ir::Shape* image,
                               const ir::Shape* weights) {
  if (has_disputed_pads(node)) return {};
  const std::optional<Sizes> kernel = kernel_of(node, weights);
  const std::size_t count = kernel ? kernel->size() : 0;
  const auto dilations = window_attribute(node, "dilations", count, 1);
  const auto strides = window_attribute(node, "strides", count, 1);
  const auto pads = window_attribute(node, "pads", 2 * count, 0);
  std::vector<Window> windows;
  for (std::size_t i = 0; dilations && strides && pads && i < count; ++i) {
    windows.push_back({(*kernel)[i], (*dilations)[i], (*strides)[i], (*pads)[i], (*pads)[count + i],
                       image && image->size() == count + 2 ? (*image)[i + 2] : Dim()});
  }
  return windows;
}

bool may_drop_last_window(const ir::Node& node, const Window& window) {
  if (node.integer("ceil_mode", 0) == 0) return false;
  // Such padding makes the windows fit exactly, unless it would have to be negative.
  return pads_itself(node) ? window.reach() < window.stride : window.may_start_beyond();
}

DimList convolved_sizes(const NodeFacts& n, const ir::Shape& image, const ir::Shape* weights) {
  return map_windows(n.node, image, weights, [&](const Window& window, std::size_t /*axis*/) {
    return pads_itself(n.node) ? ceil_divide(n.dims, window.size, window.stride)
                               : count_in(room_for(window, window.back, n.dims), window, n.dims);
  });
}

DimList transposed_sizes(const NodeFacts& n, const ir::Shape& image, const ir::Shape* weights) {
  const auto added = window_attribute(n.node, "output_padding", image.size() - 2, 0);
  return map_windows(n.node, image, weights, [&](const Window& window, std::size_t axis) {
    if (!added) return Dim();
    std::int64_t last = window.reach() + (*added)[axis] - window.front - window.back;
    if (pads_itself(n.node)) {
      // The runtime takes `output_padding` into its padding, and ONNX adds it afterwards.
      if (last > window.stride && (*added)[axis] > 0) return Dim();
      last = std::min(last, window.stride);
    }
    const Dim spread = n.dims.multiply(window.size, window.stride);
    return n.dims.max(n.dims.add(spread, last - window.stride), 0);
  });
}

DimList pooled_sizes(const NodeFacts& n, const ir::Shape& image) {
  Dims& dims = n.dims;
  return map_windows(n.node, image, nullptr, [&](const Window& window, std::size_t /*axis*/) {
    if (n.node.op->opset < 22 && may_drop_last_window(n.node, window)) return Dim();
    // The runtime leaves dilation out of SAME padding.
    if (pads_itself(n.node))
      return window.reach() == window.kernel ? ceil_divide(dims, window.size, window.stride)
                                             : Dim();
    if (n.node.integer("ceil_mode", 0) != 0)
      return count_in(room_for(window, window.widest_back(), dims), window, dims);
    const Dim room = room_for(window, window.back, dims);
    const Dim count = count_in(room, window, dims);
    if (dims.divide_exactly(room, window.stride).is_known()) return count;
    // Both round toward zero, so an input that is less than a stride too short gets one window.
    return dims.or_else(count, dims.min(dims.max(room, 0), 1));
  });
}

}  // namespace regraft::ops
