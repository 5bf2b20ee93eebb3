#include "verify/rules/fuzz/mutate.h"

#include <algorithm>
#include <array>

#include "graph/values/convert.h"
#include "verify/rules/alterations.h"
#include "verify/rules/fuzz/instantiate.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {
namespace {

using ir::DType;

struct Subject {
  Sketch& sketch;
  Sketch::Input& input;  ///< One of its own, at random. So is the node.
  Sketch::Node& node;
  const engine::OpsetRange& opsets;
  Dice& dice;
};

std::int64_t near(std::int64_t value, Dice& dice) {
  const std::int64_t tame = std::clamp<std::int64_t>(value, -1000, 1000);
  return dice.pick<std::int64_t>({0, 1, -1, tame + 1, tame - 1, -tame});
}

void change_opset(const Subject& s) { s.sketch.imports[""] = choose_opset(s.opsets, s.dice); }

void change_type(const Subject& s) {
  retype(s.sketch, s.input.dtype,
         s.dice.pick({DType::Float32, DType::Float16, DType::Float64, DType::Int64, DType::Int32,
                      DType::Int16, DType::Int8, DType::UInt8, DType::Bool}));
}

void change_size_everywhere(const Subject& s) {
  if (s.input.shape.empty()) return;
  resize(s.sketch, s.dice.pick(s.input.shape).value, s.dice.pick({0, 1, 1, 2, 3, 4, 5, 6}));
}

void change_shape(const Subject& s) {
  std::vector<Sketch::Size> shape = s.input.shape;
  const double roll = shape.empty() ? 0 : s.dice.real(0, 1);
  if (roll < 0.3) {
    shape.insert(s.dice.chance(0.7) ? shape.begin() : shape.end(), {s.dice.pick({1, 1, 2})});
  } else if (roll < 0.5) {
    shape.erase(shape.begin() + s.dice.between(0, std::ssize(shape) - 1));
  } else if (roll < 0.6) {
    s.dice.shuffle(shape);
  } else {
    s.dice.pick(shape) = {s.dice.pick({0, 1, 1, 1, 2, 3})};
  }
  reshape(s.input, s.input.dtype, std::move(shape));
}

/// Of that one dimension, or of all that have its size.
void open_size(const Subject& s) {
  if (s.input.constant || s.input.shape.empty()) return;
  Sketch::Size& chosen = s.dice.pick(s.input.shape);
  chosen.symbol = s.dice.pick({"N", "M", "K"});
  const bool is_shared = s.dice.chance(0.7);
  for (Sketch::Input& input : s.sketch.inputs) {
    for (Sketch::Size& size : input.shape) {
      if (is_shared && !input.constant && size.value == chosen.value && s.dice.chance(0.8))
        size.symbol = chosen.symbol;
    }
  }
}

void change_constant(const Subject& s) {
  const ir::TensorRef old = s.input.constant;
  if (!old || !ir::Elements::readable(old->dtype) || old->size() == 0) return;
  const ir::Elements elements(*old);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) numbers.push_back(elements[i]);
  ir::Number& number = s.dice.pick(numbers);
  if (s.dice.chance(0.15)) {
    s.dice.shuffle(numbers);
  } else if (const auto* whole = std::get_if<std::int64_t>(&number)) {
    const auto [lowest, highest] = ir::integer_range(old->dtype);
    const std::array<ir::Number, 2> ends{lowest, static_cast<std::int64_t>(highest)};
    number =
        is_structural(s.input) && s.dice.chance(0.1) ? s.dice.pick(ends) : near(*whole, s.dice);
  } else {
    const double value = ir::to_double(number);
    number = s.dice.pick({0.0, 1.0, -1.0, -value, value * 1.0625, value + 1, value / 2, 100.0});
    if (s.dice.chance(0.4)) std::ranges::fill(numbers, ir::Number(number));
  }
  if (ir::TensorRef changed = ir::make_tensor(old->dtype, old->dims, numbers))
    s.input.constant = std::move(changed);
}

void toggle_constant(const Subject& s) {
  if (is_structural(s.input) || !ir::Elements::readable(s.input.dtype)) return;
  const ir::TensorRef fresh = choose_constant(s.input.dtype, s.input.dims(), s.dice);
  s.input.constant = s.input.constant && s.dice.chance(0.5) ? nullptr : fresh;
}

void change_attribute(const Subject& s) {
  if (s.node.attributes.empty()) return;
  ir::Attribute& attribute = s.dice.pick(s.node.attributes);
  if (auto* integers = std::get_if<std::vector<std::int64_t>>(&attribute.values);
      integers && !integers->empty() && attribute.name != "to") {
    std::int64_t& value = s.dice.pick(*integers);
    // A flag means something only at 0 and 1, and runtimes read other values as they please.
    const bool is_flag = attribute.type == ir::AttributeType::Int && (value == 0 || value == 1) &&
                         attribute.name != "axis";
    value = is_flag ? 1 - value : near(value, s.dice);
    if (s.dice.chance(0.3)) s.dice.shuffle(*integers);
  } else {
    std::erase_if(s.node.attributes,
                  [name = attribute.name](const ir::Attribute& each) { return each.name == name; });
  }
}

void draw_attribute(const Subject& s) {
  const auto schema = ir::Schema::find(s.node.op.domain, s.node.op.type, s.sketch.imports[""]);
  const std::vector<std::string> names =
      schema ? schema->attribute_names() : std::vector<std::string>();
  if (names.empty()) return;
  const std::string& name = s.dice.pick(names);
  const auto none = [](std::string_view) -> matcher::Datum { return matcher::None(); };
  // The shape of the node's own input is not at hand, and the graph's is often the same.
  const Sketch::Input& first = s.sketch.inputs.front();
  const ops::Sample sample{ops::info_of(s.node.op.type), *schema, first.dtype, {first.dims()}, {},
                           s.node.outputs.size(),        none,    s.dice};
  const matcher::Datum value = ops::choose_value(sample, name);
  auto attribute = value.is_none()
                       ? std::nullopt
                       : analysis::to_attribute(name, value, schema->attribute(name)->type);
  if (!attribute) return;
  std::erase_if(s.node.attributes, [&](const ir::Attribute& each) { return each.name == name; });
  s.node.attributes.push_back(std::move(*attribute));
}

void swap_inputs(const Subject& s) {
  if (s.node.inputs.size() > 1) std::swap(s.node.inputs[0], s.node.inputs[1]);
}

void expose_value(const Subject& s) {
  const std::string& name = s.dice.pick(s.node.outputs);
  if (!name.empty() && std::ranges::count(s.sketch.outputs, name) == 0)
    s.sketch.outputs.push_back(name);
}

/// Some are there twice, to be taken twice as often.
constexpr std::array kMutations{
    change_opset,     change_type,    change_size_everywhere, change_shape,    change_shape,
    open_size,        open_size,      change_constant,        change_constant, toggle_constant,
    change_attribute, draw_attribute, draw_attribute,         swap_inputs,     expose_value};

}  // namespace

void mutate(Sketch& sketch, const engine::OpsetRange& opsets, Dice& dice) {
  if (sketch.inputs.empty() || sketch.nodes.empty()) return;
  dice.pick(kMutations)({sketch, dice.pick(sketch.inputs), dice.pick(sketch.nodes), opsets, dice});
}

}  // namespace regraft::verify
