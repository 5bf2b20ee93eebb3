// Pools.

#include "graph/ops/families/family.h"

namespace regraft::ops::pooling {
namespace {

void pool_shape(const Transfer& t) {
  if (t.rank(0) >= 2) t.agree_on(pooled_sizes(t, *t.shape(0)), 2);
}

/// ONNX Runtime takes an empty image only in an empty batch.
void image_is_not_empty(const Transfer& t, Constraints& constraints) {
  if (t.rank(0) < 2 || !constraints.is_positive(t.shape(0)->front())) return;
  for (const Dim size : *t.shape(0)) constraints.require_positive(size);
}

/// ONNX does not read `output_shape`, which the runtime follows.
void unpool_shape(const Transfer& t) {
  if (!t.input(2)) return;
  forget_sizes(t);
  if (const auto sizes = t.integers("output_shape")) t.set_shape({sizes->begin(), sizes->end()});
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

/// As `widest_back`, but as near to the pool's own padding as a known size allows.
std::int64_t exact_back(const Window& window) {
  if (!window.size.is_constant()) return window.widest_back();
  const std::int64_t last = (window.count(window.widest_back()) - 1) * window.stride;
  return std::max(window.back, last + window.reach() - window.size.value() - window.front);
}

bool changes_at_22(const NodeFacts& n) {
  const ir::Attribute* rounds_up = n.node.attribute("ceil_mode");
  if (!rounds_up || (rounds_up->reference.empty() && rounds_up->single<std::int64_t>() == 0))
    return false;
  return n.node.depends_on_caller() ||
         std::ranges::any_of(windows_of(n.node, n.shape(0)), [&](const Window& window) {
           return may_drop_last_window(n.node, window);
         });
}

/// Gives the pool the same windows by padding alone, on which all opsets agree, or refuses it.
void pad_instead_of_rounding_up(Conversion& c) {
  const std::vector<Window> axes = windows_of(c.node, c.shape(0));
  const bool counts_padding = c.node.integer("count_include_pad", 0) != 0;
  const auto is_exact = [&](const Window& axis) {
    // The runtime leaves dilation out of SAME padding, and takes no padding as wide as the kernel.
    if (pads_itself(c.node)) return axis.dilation == 1;
    return exact_back(axis) < axis.kernel && (!counts_padding || exact_back(axis) == axis.back);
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
  for (const Window& axis : axes) pads.push_back(axis.front);
  for (const Window& axis : axes) pads.push_back(exact_back(axis));
  c.set("auto_pad", None());
  c.set("pads", Datum::list_of(pads));
}

/// The runtime counts the part of a window that `ceil_mode` adds before opset 19, and not from it.
void no_counted_overhang(Conversion& c) {
  c.require(c.node.integer("ceil_mode", 0) == 0 || c.node.integer("count_include_pad", 0) == 0,
            "AveragePool that counts padding under ceil_mode in the same way");
}

constexpr OpsetChange kDropsLastWindow{22, pad_instead_of_rounding_up, OpsetChange::Kind::Sizes,
                                       changes_at_22};
constexpr SampleInputs kImage{.lowest_rank = 3, .smallest_size = 2};

constexpr OpInfo windowed(std::string_view type, Traits traits,
                          std::initializer_list<OpsetChange> changes) {
  return {.type = type,
          .traits = traits,
          .shape = pool_shape,
          .precondition = image_is_not_empty,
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
    {.type = "MaxUnpool", .traits = kMayInflate, .shape = unpool_shape},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::pooling
