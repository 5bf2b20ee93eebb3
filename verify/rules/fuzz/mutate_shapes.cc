// Changes to sizes and ranks.

#include <algorithm>
#include <array>
#include <utility>

#include "verify/rules/alterations.h"
#include "verify/rules/fuzz/mutate.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {
namespace {

using Shape = std::vector<Sketch::Size>;

bool has_free_shape(const Sketch::Input& input) { return !is_structural(input); }
bool has_axes(const Sketch::Input& input) { return !input.shape.empty() && has_free_shape(input); }
bool has_fed_axes(const Sketch::Input& input) { return !input.shape.empty() && !input.constant; }

/// Nothing says which other sizes have to change with one. This guesses, in one of several ways.
void set_size(const Subject& s, std::int64_t to) {
  Sketch::Input* chosen = s.any_input(has_axes);
  if (!chosen) return;
  const std::int64_t axis = s.dice.between(0, std::ssize(chosen->shape) - 1);
  const std::int64_t from_back = std::ssize(chosen->shape) - axis;
  const std::int64_t from = chosen->shape[axis].value;
  const double share = s.dice.pick({0.0, 0.5, 0.5, 1.0, 1.0});
  const bool keeps_to_axis = s.dice.chance(0.3);
  const bool scales_multiples = from > 1 && s.dice.chance(0.4);
  const auto changed = [&](std::int64_t size) {
    constexpr std::int64_t kLargest = 1 << 20;
    const bool follows =
        size == from || (scales_multiples && size > 0 && size < kLargest && size % from == 0);
    return !follows || !s.dice.chance(share) ? size : size == from ? to : size / from * to;
  };
  for (Sketch::Input& input : s.sketch.inputs) {
    if (is_structural(input)) {
      std::vector<ir::Number> numbers = numbers_of(*input.constant);
      // An axis is small too, and would be taken for a size.
      if (from <= 3 && s.dice.chance(from <= 1 ? 0.8 : 0.4)) continue;
      for (ir::Number& number : numbers) number = changed(std::get<std::int64_t>(number));
      input.constant = ir::make_tensor(input.dtype, input.dims(), numbers);
      continue;
    }
    Shape shape = input.shape;
    for (std::int64_t i = 0; i < std::ssize(shape); ++i) {
      if (!keeps_to_axis || std::ssize(shape) - i == from_back)
        shape[i].value = changed(shape[i].value);
    }
    if (&input == chosen) shape[axis].value = to;
    s.set_shape(input, std::move(shape));
  }
}

void change_size(const Subject& s) { set_size(s, s.dice.pick({1, 1, 2, 2, 3, 3, 4, 5, 6})); }
void move_size_to_edge(const Subject& s) { set_size(s, s.edge_integer()); }
void empty_an_axis(const Subject& s) { set_size(s, 0); }

/// Where two sizes are the same, a rule that takes the wrong axis is not refused for it.
void equate_sizes(const Subject& s) {
  if (const Sketch::Input* input = s.any_input(has_axes))
    set_size(s, s.dice.pick(input->shape).value);
}

/// Of one input, or of all that have its rank.
void change_rank(const Subject& s) {
  const Sketch::Input* chosen = s.any_input(has_free_shape);
  if (!chosen) return;
  const std::int64_t rank = std::ssize(chosen->shape);
  const bool adds = rank == 0 || s.dice.chance(0.55);
  const std::int64_t last = adds ? rank : rank - 1;
  const std::int64_t place = s.dice.pick<std::int64_t>({0, last, s.dice.between(0, last)});
  const std::int64_t size = s.dice.pick({1, 1, 2, 3});
  const bool is_everywhere = s.dice.chance(0.5);
  for (Sketch::Input& input : s.sketch.inputs) {
    const bool follows = is_everywhere && has_free_shape(input) && std::ssize(input.shape) == rank;
    if (&input != chosen && !follows) continue;
    Shape shape = input.shape;
    if (adds) {
      shape.insert(shape.begin() + place, {size});
    } else {
      shape.erase(shape.begin() + place);
    }
    s.set_shape(input, std::move(shape));
  }
}

void shuffle_axes(const Subject& s) {
  Sketch::Input* input = s.any_input(has_axes);
  if (!input) return;
  Shape shape = input->shape;
  s.dice.shuffle(shape);
  s.set_shape(*input, std::move(shape));
}

/// Another shape that broadcasts with a value of the node that reads it.
void change_broadcast(const Subject& s) {
  const Sketch::Node& node = s.any_node();
  if (node.inputs.size() < 2) return;
  Sketch::Input* input = s.sketch.input_named(s.dice.pick(node.inputs));
  const auto other =
      s.inferred.tensors.find(s.dice.pick(s.dice.chance(0.5) ? node.inputs : node.outputs));
  if (!input || other == s.inferred.tensors.end()) return;
  Sizes sizes = other->second.shape;
  if (s.dice.chance(0.3)) sizes = ops::wider(sizes, s.dice);
  if (!sizes.empty() && s.dice.chance(0.4)) {
    // Along one axis, as a scale for each channel is.
    sizes.erase(sizes.begin(), sizes.begin() + s.dice.between(0, std::ssize(sizes) - 1));
    std::fill(sizes.begin() + 1, sizes.end(), 1);
    if (s.dice.chance(0.3)) sizes.resize(1);
  } else {
    sizes = ops::narrower(sizes, s.dice);
  }
  if (s.dice.chance(0.15)) sizes.insert(sizes.begin(), s.dice.between(1, 2), 1);
  Shape shape;
  for (const std::int64_t size : sizes) shape.push_back({size});
  s.set_shape(*input, std::move(shape));
}

/// Of that one dimension, or of all that have its size.
void open_size(const Subject& s) {
  Sketch::Input* input = s.any_input(has_fed_axes);
  if (!input) return;
  Sketch::Size& chosen = s.dice.pick(input->shape);
  chosen.symbol = s.dice.pick({"N", "M", "K"});
  const bool is_shared = s.dice.chance(0.6);
  for (Sketch::Input& each : s.sketch.inputs) {
    for (Sketch::Size& size : each.shape) {
      if (is_shared && !each.constant && size.value == chosen.value && s.dice.chance(0.8))
        size.symbol = chosen.symbol;
    }
  }
}

void pin_sizes(const Subject& s) {
  SymbolSizes sizes = s.sketch.symbols();
  for (auto& [symbol, size] : sizes) size = s.dice.chance(0.5) ? size : s.dice.between(1, 4);
  s.sketch = s.sketch.pinned(std::move(sizes));
}

constexpr auto kShapeMutations = std::to_array<Mutation>(
    {change_size, change_size, change_size, move_size_to_edge, move_size_to_edge, move_size_to_edge,
     empty_an_axis, equate_sizes, change_rank, change_rank, change_rank, shuffle_axes,
     change_broadcast, change_broadcast, change_broadcast, open_size, open_size, open_size,
     pin_sizes});

}  // namespace

std::span<const Mutation> shape_mutations() { return kShapeMutations; }

}  // namespace regraft::verify
