#include "graph/ops/sample.h"

#include <algorithm>
#include <numeric>

#include "graph/ops/node_facts.h"
#include "graph/ops/operands.h"

namespace regraft::ops {

std::int64_t Sample::size_on_axis() const {
  const auto stated = schema.default_attribute("axis");
  return size_at(shape(), integer("axis", stated ? stated->single<std::int64_t>() : 0));
}

Sizes first_shape(const OpInfo& op, const std::optional<Sizes>& wanted, Dice& dice) {
  const SampleInputs& inputs = op.sample_inputs;
  const std::int64_t highest = inputs.highest_rank;
  const bool is_free =
      !wanted || std::ssize(*wanted) < inputs.lowest_rank || std::ssize(*wanted) > highest;
  const std::int64_t lowest = inputs.lowest_rank == 0 && dice.chance(0.9) ? 1 : inputs.lowest_rank;
  Sizes shape = is_free ? several(dice.between(std::min(lowest, highest), highest),
                                  [&] { return any_size(dice); })
                        : *wanted;
  for (std::size_t axis = 2; axis < shape.size(); ++axis) shape[axis] += inputs.smallest_size - 1;
  return inputs.adjust_first ? inputs.adjust_first(shape, dice) : shape;
}

Sizes later_shape(const Sample& s, std::string_view input) {
  if (const auto own = OperandInfo(s.op, input)[&Operand::sample_shape]) return own(s);
  if (s.op.sample_inputs.later) return s.op.sample_inputs.later(s);
  const double roll = s.dice.real(0, 1);
  if (roll < 0.3) return s.shape();
  return narrower(roll < 0.8 ? s.shape() : wider(s.shape(), s.dice), s.dice);
}

bool is_structural(const OpInfo& op, std::string_view input) {
  return OperandInfo(op, input)[&Operand::sample] != nullptr;
}

Datum choose_value(const Sample& s, std::string_view operand) {
  if (const auto sample = OperandInfo(s.op, operand)[&Operand::sample]) return sample(s);
  const auto stated = s.schema.default_attribute(operand);
  if (!stated) {
    // One that has to be there is nearly always a count, such as a block's size.
    const auto attribute = s.schema.attribute(operand);
    if (!attribute || !attribute->required) return None();
    if (attribute->type == ir::AttributeType::Float)
      return Real{s.dice.pick({0.25, 0.5, 1.0, 2.0})};
    const bool is_count = attribute->type == ir::AttributeType::Int;
    return is_count ? Datum(s.dice.pick<std::int64_t>({1, 2, 2, 3})) : None();
  }
  if (stated->type == ir::AttributeType::Float)
    return Real{s.dice.pick({0.25, 0.5, 1.0, 1.0, 2.0, double{stated->single<float>()}})};
  // A default of 0 or 1 is nearly always a switch.
  const bool is_switch = stated->type == ir::AttributeType::Int && operand != "stash_type" &&
                         stated->single<std::int64_t>() / 2 == 0;
  return is_switch ? Datum(s.dice.between(0, 1)) : None();
}

std::int64_t any_size(Dice& dice) { return dice.pick({1, 1, 2, 2, 2, 3, 3, 4}); }

Sizes several(std::int64_t count, absl::FunctionRef<std::int64_t()> one) {
  Sizes sizes;
  while (std::ssize(sizes) < count) sizes.push_back(one());
  return sizes;
}

Sizes narrower(Sizes shape, Dice& dice) {
  if (dice.chance(0.4))
    shape.erase(shape.begin(), shape.begin() + dice.between(0, std::ssize(shape)));
  for (std::int64_t& size : shape) size = dice.chance(0.3) ? 1 : size;
  return shape;
}

Sizes wider(Sizes shape, Dice& dice) {
  for (std::int64_t& size : shape) size = size == 1 ? any_size(dice) : size;
  if (dice.chance(0.4)) shape.insert(shape.begin(), any_size(dice));
  return shape;
}

std::int64_t size_at(const Sizes& shape, std::int64_t axis) {
  const std::int64_t place = axis < 0 ? axis + std::ssize(shape) : axis;
  return place >= 0 && place < std::ssize(shape) ? shape[place] : 1;
}

Sizes some_axes(std::int64_t rank, std::int64_t count, Dice& dice) {
  Sizes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  dice.shuffle(axes);
  axes.resize(std::min(count, rank));
  for (std::int64_t& axis : axes) axis -= dice.chance(0.3) ? rank : 0;
  return axes;
}

Datum sample_number(const Sample& s) {
  if (!ir::is_float(s.dtype)) return s.dice.between(-2, 3);
  return Real{s.dice.pick({-3.0, -2.0, -1.0, -0.5, 0.0, 0.0, 0.5, 1.0, 2.0, 6.0})};
}

}  // namespace regraft::ops
