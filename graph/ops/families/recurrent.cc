// Recurrent layers.

#include "graph/ops/families/family.h"

namespace regraft::ops::recurrent {
namespace {

AxisRole recurrent_axis(const Axis& a) {
  constexpr std::size_t kLengths = 4;
  const bool is_batch_first = a.node.integer("layout", 0) != 0;
  const std::size_t batch = is_batch_first ? 0 : 1;
  // Only the first output has the steps.
  if (a.index == 0 && a.axis == 1 - batch && !(a.input(kLengths) && a.input(kLengths)->constant))
    return {Mixed, {a.axis, AxisRole::kNowhere}};
  AxisRole role{Fixed, {is_batch_first ? 0U : 2U, batch}};
  for (const AxisRole::Partner each : Partners{{0, batch}, {kLengths, 0}, {5, batch}, {6, batch}}) {
    if (each.input == a.index && each.axis == a.axis) {
      role.kind = Apart;
    } else if (a.input(each.input)) {
      role.partners.push_back(each);
    }
  }
  return role;
}

Datum sample_direction(const Sample& s) { return s.word({"forward", "reverse", "bidirectional"}); }

constexpr std::initializer_list<Operand> kOperands{
    {"sequence_lens", kCount}, {.name = "direction", .sample = sample_direction}};

constexpr OpInfo layer(std::string_view type, Traits traits = {}) {
  return {.type = type,
          .traits = kRecurrent | kProduct | kSeveralDataInputs | traits,
          .operands = kOperands,
          .axis_role = recurrent_axis};
}

constexpr OpInfo kOps[] = {layer("RNN"), layer("GRU", kBounded), layer("LSTM", kBounded)};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::recurrent
