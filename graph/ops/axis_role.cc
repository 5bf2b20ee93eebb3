#include "graph/ops/axis_role.h"

#include <limits>

#include "graph/ops/vendor_op.h"

namespace regraft::ops {

std::size_t Axis::its_axis(std::int64_t otherwise) const {
  const std::int64_t written = node.integer("axis", otherwise);
  return written < 0 ? written + rank_of(0) : written;
}

std::optional<std::vector<std::size_t>> Axis::axes(const std::optional<DimList>& written,
                                                   std::size_t among) {
  std::vector<std::size_t> all;
  for (const Dim each : written.value_or(DimList{Dim()})) {
    const auto place = normalize_axis(each, among);
    if (!place) return std::nullopt;
    all.push_back(*place);
  }
  return all;
}

Partners Axis::broadcast_partners(std::size_t count) const {
  Partners partners;
  for (std::size_t other = 0; other < count; ++other) {
    if (other != index && rank_of(other) >= from_back())
      partners.push_back({other, rank_of(other) - from_back(), /*broadcasts=*/true});
  }
  return partners;
}

Partners Axis::same_axis_of(std::initializer_list<std::size_t> others) const {
  Partners partners;
  for (const std::size_t other : others) {
    if (other != index && rank_of(other) > axis) partners.push_back({other, axis});
  }
  return partners;
}

AxisRole role_of_axis(const Axis& a) {
  const auto has_no_rank = [&](const ir::Value* each) { return each && !a.facts.of(*each).rank(); };
  if (std::ranges::any_of(a.node.inputs, has_no_rank)) return {};
  if (const VendorOp* op = vendor_op(a.node)) {
    const bool serves = ((op->data_inputs >> std::min<std::size_t>(a.index, 63)) & 1U) != 0;
    return op->axis_role && serves ? op->axis_role(a) : AxisRole();
  }
  if (const auto role = info_of(a.node).axis_role)
    return a.index == 0 || has(a.node, kSeveralDataInputs) ? role(a) : AxisRole();
  if (is_broadcasting(a.node)) return broadcast_axis(a);
  return is_elementwise_in(a.node, a.index) ? same_axis(a) : AxisRole();
}

AxisRole broadcast_axis(const Axis& a) {
  const std::size_t count = a.node.inputs.size();
  std::size_t rank = 0;
  for (std::size_t input = 0; input < count; ++input) rank = std::max(rank, a.rank_of(input));
  return {AxisRole::Kind::Apart, {rank - a.from_back()}, a.broadcast_partners(count)};
}

AxisRole quantization_axis(const Axis& a) {
  const bool is_per_tensor =
      a.shape(1) && std::ranges::count(*a.shape(1), Dim(1)) == std::ssize(*a.shape(1));
  return is_per_tensor || (a.rank_of(1) == 1 && a.axis != a.its_axis(1)) ? same_axis(a)
                                                                         : AxisRole();
}

AxisRole factor_axis(const Axis& a, std::size_t right, std::size_t addend) {
  using enum AxisRole::Kind;
  const bool is_left = a.index == 0;
  const std::size_t other = is_left ? right : 0;
  if ((!is_left && a.index != right) || a.rank() < 2 || a.rank_of(other) < 2 ||
      a.node.integer("transBatchA", 0) != 0 || a.node.integer("transBatchB", 0) != 0)
    return {};
  const auto inner = [&](std::size_t input) {
    const bool is_turned = a.node.integer(input == 0 ? "transA" : "transB", 0) != 0;
    return a.rank_of(input) - ((input == 0) == is_turned ? 2 : 1);
  };
  if (a.axis == inner(a.index)) return {Mixed, {}, {{other, inner(other)}}};
  std::size_t from_back = a.from_back();
  if (from_back <= 2) from_back = is_left ? 2 : 1;
  AxisRole role{Apart, {std::max(a.rank(), a.rank_of(other)) - from_back}};
  for (const std::size_t input : {from_back > 2 ? other : AxisRole::kNowhere, addend}) {
    if (a.rank_of(input) >= from_back)
      role.partners.push_back({input, a.rank_of(input) - from_back, /*broadcasts=*/true});
  }
  return role;
}

std::size_t count_below(std::span<const std::size_t> axes, std::size_t limit) {
  return std::ranges::count_if(axes, [&](std::size_t each) { return each < limit; });
}

bool may_come_from_size(Dim place, Dim size) {
  if (!place.is_constant() || place.value() <= 0) return false;
  if (!size.is_constant()) return place.value() < std::numeric_limits<std::int32_t>::max();
  return place.value() <= size.value() && (place != 1 || size.value() <= 2);
}

}  // namespace regraft::ops
