// Pools.

#include "graph/ops/families/family.h"

namespace regraft::ops::pooling {
namespace {

/// ONNX and the runtime differ on a last window that `ceil_mode` adds, and the runtime leaves
/// dilation out of SAME padding.
void pool_disputed(const Transfer& t) {
  const bool is_dilated = t.node.attribute("dilations") && pads_itself(t.node);
  if (is_dilated || t.node.integer("ceil_mode", 0) != 0) forget_spatial_sizes(t);
}

/// Indices count through the whole tensor, and a window over all of an axis stands for a global
/// one.
AxisRole pool_axis(const Axis& a) {
  if (a.node.output(1)) return {};
  if (a.axis < 2) return same_axis(a);
  const auto kernel = a.integers("kernel_shape");
  const bool is_local = kernel && a.axis - 2 < kernel->size() && (*kernel)[a.axis - 2] != a.size;
  return is_local ? AxisRole{Resized, {a.axis}} : AxisRole();
}

AxisRole global_pool_axis(const Axis& a) { return a.axis < 2 ? same_axis(a) : AxisRole{Mixed}; }

bool has_oversized_window(const NodeFacts& n) {
  if (!n.node.attribute("kernel_shape")) return false;
  const Shape& shape = *n.shape(0);
  const Sizes kernel = integers_in(n.operand("kernel_shape"));
  const Sizes pads = integers_in(n.operand("pads"));
  const std::size_t count = kernel.size();
  for (std::size_t i = 0; pads.size() == 2 * count && shape.size() == count + 2 && i < count; ++i) {
    if (shape[i + 2].is_constant() && kernel[i] > shape[i + 2].value() + pads[i] + pads[count + i])
      return true;
  }
  return false;
}

// From opset 22, `ceil_mode` leaves out a last window that would start beyond the input. ONNX
// Runtime leaves it out at every opset, while ONNX's inference counts it before 22, so that the
// sizes that follow are wrong and the model may not load.

/// How a pool moves along one axis.
struct PoolAxis {
  std::int64_t kernel, dilation, stride, front, back;
  ir::Dim size;

  std::int64_t reach() const { return ((kernel - 1) * dilation) + 1; }

  /// The padding at the back with which rounding down gives the same windows, at any size.
  std::int64_t widest_back() const { return std::min(back + stride, reach()) - 1; }

  /// How many windows fit with this padding at the back. The size must be constant.
  std::int64_t windows(std::int64_t padding) const {
    return (size.value() + front + padding - reach() + stride) / stride;
  }

  bool may_drop() const {
    const std::int64_t rounded_up = back + stride - 1;
    return size.is_constant() ? windows(rounded_up) != windows(widest_back())
                              : rounded_up != widest_back();
  }

  /// As `widest_back`, but as near to the pool's own padding as a known size allows.
  std::int64_t exact_back() const {
    if (!size.is_constant()) return widest_back();
    const std::int64_t count = windows(widest_back());
    return std::max(back, ((count - 1) * stride) + reach() - size.value() - front);
  }
};

std::vector<PoolAxis> pool_axes(const ir::Node& node, const FactTable& facts) {
  const auto entry = [&](std::string_view name, std::size_t index, std::int64_t lowest) {
    constexpr std::int64_t kHighest = std::int64_t{1} << 30U;  // Products must not overflow.
    const ir::Attribute* list = node.attribute(name);
    return list && index < list->all<std::int64_t>().size()
               ? std::clamp(list->all<std::int64_t>()[index], lowest, kHighest)
               : lowest;
  };
  const ir::Attribute* kernel = node.attribute("kernel_shape");
  const std::size_t count = kernel && node.input(0) ? kernel->all<std::int64_t>().size() : 0;
  std::vector<PoolAxis> axes;
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<ir::Shape>& shape = facts.of(*node.inputs[0]).type.shape;
    axes.push_back({entry("kernel_shape", i, 1), entry("dilations", i, 1), entry("strides", i, 1),
                    entry("pads", i, 0), entry("pads", count + i, 0),
                    shape && shape->size() == count + 2 ? (*shape)[i + 2] : ir::Dim()});
  }
  return axes;
}

bool may_drop_last_window(const NodeFacts& n) {
  const ir::Attribute* rounds_up = n.node.attribute("ceil_mode");
  if (!rounds_up || (rounds_up->reference.empty() && rounds_up->single<std::int64_t>() == 0))
    return false;
  if (n.node.depends_on_caller()) return true;
  return std::ranges::any_of(pool_axes(n.node, n.facts), [&](const PoolAxis& axis) {
    // Such padding makes the windows fit exactly, unless it would have to be negative.
    return pads_itself(n.node) ? axis.reach() < axis.stride : axis.may_drop();
  });
}

/// Gives the pool the same windows by padding alone, on which all opsets agree, or refuses it.
void pad_instead_of_rounding_up(Conversion& c) {
  const std::vector<PoolAxis> axes = pool_axes(c.node, c.facts);
  const bool counts_padding = c.node.integer("count_include_pad", 0) != 0;
  const auto is_exact = [&](const PoolAxis& axis) {
    // The runtime leaves dilation out of SAME padding, and takes no padding as wide as the kernel.
    if (pads_itself(c.node)) return axis.dilation == 1;
    return axis.exact_back() < axis.kernel && (!counts_padding || axis.exact_back() == axis.back);
  };
  if (!std::ranges::all_of(axes, is_exact)) {
    // From opset 22 on, the node as it stands means what the runtime has always made of it.
    return c.require(
        c.goes_up(),
        c.node.op->type + " whose ceil_mode leaves out a last window, as this one's may");
  }
  c.set("ceil_mode", None());
  if (pads_itself(c.node)) return;
  std::vector<std::int64_t> pads;
  for (const PoolAxis& axis : axes) pads.push_back(axis.front);
  for (const PoolAxis& axis : axes) pads.push_back(axis.exact_back());
  c.set("auto_pad", None());
  c.set("pads", Datum::list_of(pads));
}

/// The runtime counts the part of a window that `ceil_mode` adds before opset 19, and not from it.
void no_counted_overhang(Conversion& c) {
  c.require(c.node.integer("ceil_mode", 0) == 0 || c.node.integer("count_include_pad", 0) == 0,
            "AveragePool that counts padding under ceil_mode in the same way");
}

constexpr OpsetChange kDropsLastWindow{22, pad_instead_of_rounding_up, OpsetChange::Kind::Sizes,
                                       may_drop_last_window};
constexpr SampleInputs kImage{.lowest_rank = 3, .smallest_size = 2};

constexpr OpInfo windowed(std::string_view type, Traits traits,
                          std::initializer_list<OpsetChange> changes) {
  return {.type = type,
          .traits = traits,
          .disputed = pool_disputed,
          .axis_role = pool_axis,
          .is_undefined = has_oversized_window,
          .changes = changes,
          .sample_inputs = kImage};
}

constexpr OpInfo global(std::string_view type, Traits traits) {
  return {.type = type, .traits = traits, .axis_role = global_pool_axis, .sample_inputs = kImage};
}

constexpr std::initializer_list<OpsetChange> kChanges{kDropsLastWindow};
constexpr std::initializer_list<OpsetChange> kAverageChanges{
    {19, no_counted_overhang, OpsetChange::Kind::Limit}, kDropsLastWindow};

constexpr OpInfo kOps[] = {
    windowed("AveragePool", kContinuous | kSums, kAverageChanges),
    windowed("LpPool", kContinuous, kChanges),
    windowed("MaxPool", kContinuous, kChanges),
    global("GlobalAveragePool", kContinuous | kSums),
    global("GlobalLpPool", kContinuous),
    global("GlobalMaxPool", kContinuous),
    {.type = "MaxRoiPool", .traits = kKeepsPrecision, .sample_inputs = kImage},
    // The runtime may follow `output_shape`; ONNX does not read it.
    {.type = "MaxUnpool", .traits = kMayInflate, .disputed = forget_sizes},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::pooling
