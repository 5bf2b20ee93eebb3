// Changes to element types and constants.

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include "verify/rules/alterations.h"
#include "verify/rules/fuzz/mutate.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {
namespace {

using ir::DType;

bool holds_data(const Sketch::Input& input) { return !is_structural(input); }
bool has_numbers(const Sketch::Input& input) {
  return input.constant && input.constant->size() > 0 && ir::Elements::readable(input.dtype);
}
bool has_floats(const Sketch::Input& input) {
  return has_numbers(input) && ir::is_float(input.dtype);
}
bool has_integers(const Sketch::Input& input) { return has_numbers(input) && !has_floats(input); }

/// Nothing happens if the type lacks one of them.
void set_numbers(Sketch::Input& input, std::span<const ir::Number> numbers) {
  if (ir::TensorRef tensor = ir::make_tensor(input.dtype, input.dims(), numbers))
    input.constant = std::move(tensor);
}

const Sizes& any_shape(const Subject& s) {
  const auto& tensors = s.inferred.tensors;
  return std::next(tensors.begin(), s.dice.between(0, std::ssize(tensors) - 1))->second.shape;
}

DType another_dtype(const Subject& s) {
  if (!s.mentions.dtypes.empty() && s.dice.chance(0.3)) return s.dice.pick(s.mentions.dtypes);
  return s.dice.pick({DType::Float32, DType::Float16, DType::Float16, DType::Float64,
                      DType::Float64, DType::Int64, DType::Int64, DType::Int32, DType::Int32,
                      DType::Int16, DType::Int8, DType::UInt8, DType::UInt32, DType::Bool});
}

void change_type(const Subject& s) {
  if (const Sketch::Input* input = s.any_input(holds_data))
    retype(s.sketch, input->dtype, another_dtype(s));
}

/// Of one input, or of what one node casts to.
void change_one_type(const Subject& s) {
  const DType dtype = another_dtype(s);
  Sketch::Node& node = s.any_node();
  const auto to = std::ranges::find(node.attributes, "to", &ir::Attribute::name);
  if (to != node.attributes.end()) {
    to->values = std::vector{static_cast<std::int64_t>(dtype)};
  } else {
    Sketch::Input& input = s.dice.pick(s.sketch.inputs);
    reshape(input, dtype, input.shape);
  }
}

void change_integer(const Subject& s) {
  Sketch::Input* input = s.any_input(has_integers);
  if (!input) return;
  std::vector<ir::Number> numbers = numbers_of(*input->constant);
  ir::Number& number = s.dice.pick(numbers);
  const auto old = static_cast<std::int64_t>(std::clamp(ir::to_double(number), -1e6, 1e6));
  const auto [lowest, highest] = ir::integer_range(input->dtype);
  const std::int64_t end = s.dice.chance(0.5) ? lowest : static_cast<std::int64_t>(highest);
  // An index or an axis means the same from the other end.
  const Sizes& shape = any_shape(s);
  const std::int64_t length =
      shape.empty() || s.dice.chance(0.4) ? std::ssize(shape) : s.dice.pick(shape);
  number = s.dice.pick<std::int64_t>({0, 1, -1, old + 1, old + 1, old - 1, old - 1, -old, old * 2,
                                      old < 0 ? old + length : old - length, length,
                                      s.dice.chance(0.5) ? end : s.edge_integer()});
  if (s.dice.chance(0.1)) std::ranges::fill(numbers, ir::Number(number));
  set_numbers(*input, numbers);
}

/// Of a list such as axes or indices: another order, or another length.
void change_list(const Subject& s) {
  Sketch::Input* input = s.any_input(is_structural);
  if (!input || input->constant->size() == 0) return;
  std::vector<ir::Number> numbers = numbers_of(*input->constant);
  const auto place = numbers.begin() + s.dice.between(0, std::ssize(numbers) - 1);
  switch (s.dice.between(0, 2)) {
    case 0: s.dice.shuffle(numbers); break;
    case 1: numbers.erase(place); break;
    default: {
      const std::int64_t item = s.dice.between(-1, 3);
      numbers.insert(place + s.dice.between(0, 1), item);
    }
  }
  input->shape = {{std::ssize(numbers)}};
  if (numbers.size() == 1 && s.dice.chance(0.3)) input->shape.clear();
  set_numbers(*input, numbers);
}

/// Of several items of a list, such as pads, at once.
void nudge_integers(const Subject& s) {
  Sketch::Input* input = s.any_input(has_integers);
  if (!input) return;
  std::vector<ir::Number> numbers = numbers_of(*input->constant);
  for (ir::Number& number : numbers) {
    const double old = ir::to_double(number);
    if (std::abs(old) < 1000)
      number = static_cast<std::int64_t>(old) + s.dice.pick({0, 0, 0, 1, -1});
  }
  set_numbers(*input, numbers);
}

/// A list becomes the shape of some tensor, as the target of a Reshape that undoes another is.
void copy_shape(const Subject& s) {
  Sketch::Input* input = s.any_input(is_structural);
  if (!input) return;
  const Sizes& shape = any_shape(s);
  std::vector<ir::Number> numbers(shape.begin(), shape.end());
  if (!numbers.empty() && s.dice.chance(0.5))
    numbers[s.dice.chance(0.5) ? 0 : s.dice.between(0, std::ssize(shape) - 1)] = std::int64_t{-1};
  input->shape = {{std::ssize(numbers)}};
  set_numbers(*input, numbers);
}

/// Of one element, or of all.
void set_float(const Subject& s, Sketch::Input& input, double value) {
  std::vector<ir::Number> numbers = numbers_of(*input.constant);
  s.dice.pick(numbers) = value;
  if (s.dice.chance(0.4)) std::ranges::fill(numbers, value);
  set_numbers(input, numbers);
}

void nudge_float(const Subject& s) {
  Sketch::Input* input = s.any_input(has_floats);
  if (!input) return;
  const std::vector<ir::Number> numbers = numbers_of(*input->constant);
  const double old = ir::to_double(s.dice.pick(numbers));
  const double sign = s.dice.pick({1, -1});
  const double change = sign * s.dice.pick({1e-5, 1e-3, 9e-3, 0.0625, 0.5});
  set_float(s, *input,
            s.dice.pick({0.0, 1.0, -1.0, -old, old * (1 + change), old + change, old + 1}));
}

/// A number near the largest float is a bound or a fill. As weights it would only overflow.
double edge_for(const Subject& s, const Sketch::Input& input) {
  const double value = s.edge_real();
  return input.constant->size() == 1 ? value : std::clamp(value, -1e20, 1e20);
}

void move_float_to_edge(const Subject& s) {
  Sketch::Input* input = s.any_input(has_floats);
  if (!input) return;
  const double value = edge_for(s, *input);
  if (s.dice.chance(0.7)) return set_float(s, *input, value);
  std::vector<ir::Number> numbers = numbers_of(*input->constant);
  for (ir::Number& number : numbers) number = ir::to_double(number) * value;
  set_numbers(*input, numbers);
}

/// Two constants that are the same or cancel, as they are or far from 0.
void pair_constants(const Subject& s) {
  std::vector<Sketch::Input*> constants;
  for (Sketch::Input& input : s.sketch.inputs) {
    if (has_floats(input)) constants.push_back(&input);
  }
  if (constants.size() < 2) return;
  s.dice.shuffle(constants);
  Sketch::Input& first = *constants[0];
  Sketch::Input& second = *constants[1];
  std::vector<ir::Number> numbers = numbers_of(*first.constant);
  if (s.dice.chance(0.8))
    std::ranges::fill(numbers, s.dice.pick({1e5, 12582912.0, -12582912.0, edge_for(s, first)}));
  set_numbers(first, numbers);
  const double sign = s.dice.pick({1, -1});
  const double gap = s.dice.pick({0, 0, 1});
  // As weights, these take differences, along each axis of an even size.
  const bool alternates = second.shape.size() > 1 && s.dice.chance(0.7);
  const std::int64_t row = alternates ? second.shape.back().value : 1;
  std::vector<ir::Number> others(second.constant->size());
  for (std::int64_t i = 0; i < std::ssize(others); ++i) {
    others[i] = alternates ? ((i / row) + (i % row)) % 2 == 0 ? sign : -sign
                           : (sign * ir::to_double(numbers[i % std::ssize(numbers)])) + gap;
  }
  set_numbers(second, others);
}

void redraw_constant(const Subject& s) {
  Sketch::Input* input = s.any_input(holds_data);
  if (!input) return;
  if (ir::TensorRef fresh = choose_constant(input->dtype, input->dims(), s.dice))
    *input = Sketch::Input::of(input->name, std::move(fresh));
}

/// An example's weights are often too regular to show a mistake.
void redraw_weights(const Subject& s) {
  for (Sketch::Input& input : s.sketch.inputs) {
    if (!has_floats(input) || input.constant->size() == 1) continue;
    std::vector<ir::Number> numbers = numbers_of(*input.constant);
    for (ir::Number& number : numbers) number = ir::to_double(number) * s.dice.real(0.5, 1.5);
    set_numbers(input, numbers);
  }
}

void feed_constant(const Subject& s) {
  if (Sketch::Input* input = s.any_input(has_numbers)) input->constant = nullptr;
}

constexpr auto kValueMutations = std::to_array<Mutation>(
    {change_type,    change_type,    change_type,     change_one_type,    change_integer,
     change_integer, change_integer, nudge_integers,  nudge_integers,     change_list,
     copy_shape,     nudge_float,    nudge_float,     move_float_to_edge, move_float_to_edge,
     pair_constants, pair_constants, redraw_constant, redraw_constant,    redraw_weights,
     feed_constant});

}  // namespace

std::span<const Mutation> value_mutations() { return kValueMutations; }

}  // namespace regraft::verify
