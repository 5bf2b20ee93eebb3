// Ops that combine the elements along axes: reductions, running totals and losses.

#include "graph/ops/families/family.h"

namespace regraft::ops::reduce {
namespace {

Datum default_axes(const NodeFacts& n) {
  return n.node.integer("noop_with_empty_axes", 0) != 0 ? Datum::List() : axes_below(n.rank(0));
}

std::optional<Datum> none_if_empty(const NodeFacts& /*node*/, const Datum& given) {
  return given.list() && given.list()->empty() ? std::optional<Datum>(None()) : std::nullopt;
}

bool infer_reduction(const PlainNode& n) {
  const auto axes = axis_bits(n.integers("axes", 1), n.rank(0));
  const std::int64_t keeps = n.node.integer("keepdims", 1);
  if (!axes || *axes == 0 || (keeps != 0 && keeps != 1)) return false;
  Shape shape;
  for (std::size_t axis = 0; axis < n.rank(0); ++axis) {
    if (!has_axis(*axes, axis)) shape.push_back(n.shape(0)[axis]);
    if (has_axis(*axes, axis) && keeps != 0) shape.emplace_back(1);
  }
  return n.set_shape(std::move(shape));
}

void product_contents(const Transfer& t) {
  if (t.is_tracked_vector(0) && t.node.integer("noop_with_empty_axes", 0) == 0)
    t.set_contents({t.dims.product(*t.contents(0))});
}

/// Of the number of elements that go into one.
Bounds reduced_count(const Bounding& b) {
  const std::optional<DimList> axes = b.integers("axes", DimList());
  if (!axes || !b.rank(0) || b.node.integer("noop_with_empty_axes", 0) != 0) return {.low = 0};
  Bounds count{1, 1};
  for (const Dim axis : axes->empty() ? first_axes(*b.rank(0)) : *axes)
    count = count * b.size(axis);
  return count;
}

/// They hold for each partial sum too.
Bounds bounds_of_sums(Bounds term, Bounds count) {
  return unless_wrapped(term * Bounds{0, count.high});
}
Bounds total_bounds(const Bounding& b) { return bounds_of_sums(b[0], reduced_count(b)); }
Bounds running_bounds(const Bounding& b) {
  return bounds_of_sums(b[0], b.size(b.input(1) ? b.input(1)->element() : Dim()));
}
/// Of no elements, the largest is the type's lowest.
Bounds extreme_bounds(const Bounding& b) { return reduced_count(b).low > 0 ? b[0] : Bounds(); }
Bounds place_bounds(const Bounding& b) { return {0, b.size(b.node.integer("axis", 0)).high}; }

AxisRole reducing(const Axis& a, std::span<const std::size_t> axes) {
  if (std::ranges::count(axes, a.axis) > 0) return {Mixed};
  return {Apart, {a.axis - (a.node.integer("keepdims", 1) != 0 ? 0 : count_below(axes, a.axis))}};
}

AxisRole reduce_axis(const Axis& a) {
  const auto axes = a.axes(a.integers("axes", DimList()), a.rank());
  if (!axes) return {};
  if (axes->empty() && a.node.integer("noop_with_empty_axes", 0) == 0) return {Mixed};
  return reducing(a, *axes);
}

AxisRole arg_extreme_axis(const Axis& a) { return reducing(a, std::array{a.its_axis(0)}); }

AxisRole cumulative_axis(const Axis& a) {
  const auto axes = a.contents(1) ? a.axes(*a.contents(1), a.rank()) : std::nullopt;
  return {axes && std::ranges::count(*axes, a.axis) == 0 ? Apart : Mixed, {a.axis}};
}

AxisRole log_cumulative_axis(const Axis& a) {
  return {a.axis == a.its_axis(0) ? Mixed : Apart, {a.axis}};
}

/// An older opset lacks `noop_with_empty_axes`, which does nothing if there are axes.
void drop_idle_noop(Conversion& c) {
  const Datum axes = c.operand("axes");
  if (axes.list() && !axes.list()->empty()) c.set("noop_with_empty_axes", None());
}

constexpr std::initializer_list<Operand> kReducedAxes{
    {.name = "axes", .roles = kUnordered, .default_value = default_axes, .meaning = none_if_empty}};
/// ReduceSum got its axes as an input at 13, and the others at 18.
constexpr std::initializer_list<OpsetChange> kAxesAsInput{
    {13, drop_idle_noop, OpsetChange::Kind::Form}, {18, drop_idle_noop, OpsetChange::Kind::Form}};

constexpr OpInfo reduction(std::string_view type, Traits traits,
                           Bounds (*bounds)(const Bounding&) = nullptr,
                           void (*contents)(const Transfer&) = nullptr) {
  return {.type = type,
          .traits = kReduce | kContinuous | traits,
          .operands = kReducedAxes,
          .infer = infer_reduction,
          .contents = contents,
          .bounds = bounds,
          .axis_role = reduce_axis,
          .changes = kAxesAsInput};
}

constexpr OpInfo kOps[] = {
    reduction("ReduceL1", kSums | kWidening),
    reduction("ReduceL2", kSums | kWidening),
    reduction("ReduceLogSum", kPole | kWidening | kBounded),
    reduction("ReduceLogSumExp", kWidening),
    reduction("ReduceMax", kChecksOperands, extreme_bounds),
    reduction("ReduceMean", kSums | kChecksOperands),
    reduction("ReduceMin", kChecksOperands, extreme_bounds),
    reduction("ReduceProd", kWidening | kWrapsIntegers | kChecksOperands, nullptr,
              product_contents),
    reduction("ReduceSum", kSums | kWidening | kCheckOverflow | kWrapsIntegers | kChecksOperands,
              total_bounds),
    reduction("ReduceSumSquare", kSums | kWidening),
    {.type = "ArgMax", .bounds = place_bounds, .axis_role = arg_extreme_axis},
    {.type = "ArgMin", .bounds = place_bounds, .axis_role = arg_extreme_axis},
    {.type = "CumSum",
     .traits = kContinuous | kWidening,
     .bounds = running_bounds,
     .axis_role = cumulative_axis},
    {"CumProd", kWidening},
    {.type = "LogCumSumExp", .traits = kContinuous, .axis_role = log_cumulative_axis},
    {"NegativeLogLikelihoodLoss"},
    {"SoftmaxCrossEntropyLoss"},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::reduce
