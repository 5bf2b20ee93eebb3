// Changes to ops, attributes, and how nodes are joined.

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include "graph/ops/operands.h"
#include "verify/rules/fuzz/instantiate.h"
#include "verify/rules/fuzz/mutate.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {
namespace {

void change_opset(const Subject& s) { s.sketch.imports[""] = choose_opset(s.opsets, s.dice); }

/// Null if no node has any.
Sketch::Node* node_with_attributes(const Subject& s) {
  std::vector<Sketch::Node*> nodes;
  for (Sketch::Node& node : s.sketch.nodes)
    nodes.insert(nodes.end(), node.attributes.size(), &node);
  return nodes.empty() ? nullptr : s.dice.pick(nodes);
}

/// A flag means something only at 0 and 1, and runtimes read other values as they please.
bool is_flag(const Sketch::Node& node, const ir::Attribute& attribute, std::int64_t opset) {
  const ops::OpInfo& op = record_of(node.op);
  const auto schema = ir::Schema::find(node.op.domain, node.op.type, opset);
  const auto stated = schema ? schema->default_attribute(attribute.name) : std::nullopt;
  return attribute.type == ir::AttributeType::Int && stated &&
         stated->single<std::int64_t>() / 2 == 0 && !ops::is_structural(op, attribute.name) &&
         !ops::OperandInfo(op, attribute.name).has(ops::kAxes | ops::kResultAxes | ops::kAxisBound);
}

void change_attribute(const Subject& s) {
  Sketch::Node* node = node_with_attributes(s);
  if (!node) return;
  ir::Attribute& attribute = s.dice.pick(node->attributes);
  auto* integers = std::get_if<std::vector<std::int64_t>>(&attribute.values);
  auto* reals = std::get_if<std::vector<float>>(&attribute.values);
  auto* words = std::get_if<std::vector<std::string>>(&attribute.values);
  if (integers && !integers->empty() && attribute.name != "to" && s.dice.chance(0.9)) {
    std::int64_t& value = s.dice.pick(*integers);
    const std::int64_t old = std::clamp<std::int64_t>(value, -1000, 1000);
    value = is_flag(*node, attribute, s.sketch.imports[""])
                ? 1 - old
                : s.dice.pick<std::int64_t>({0, 1, -1, old + 1, old + 1, old - 1, -old, old * 2});
    if (s.dice.chance(0.2)) s.dice.shuffle(*integers);
  } else if (reals && !reals->empty() && s.dice.chance(0.9)) {
    float& value = s.dice.pick(*reals);
    value = s.dice.pick(
        {0.F, 1.F, -value, value * 1.01F, value * 2, static_cast<float>(s.edge_real())});
    // An op's record has samples where not every number makes sense, as for an epsilon.
    if (ops::is_structural(record_of(node->op), attribute.name)) value = std::abs(value);
  } else if (words && !words->empty() && !s.mentions.words.empty() && s.dice.chance(0.6)) {
    s.dice.pick(*words) = s.dice.pick(s.mentions.words);
  } else {
    node->attributes.erase(node->attributes.begin() + (&attribute - node->attributes.data()));
  }
}

/// Of all the lists of a node at once, such as its strides and its pads.
void nudge_lists(const Subject& s) {
  Sketch::Node* node = node_with_attributes(s);
  if (!node) return;
  for (ir::Attribute& attribute : node->attributes) {
    auto* integers = std::get_if<std::vector<std::int64_t>>(&attribute.values);
    if (!integers || attribute.type != ir::AttributeType::Ints) continue;
    for (std::int64_t& value : *integers) {
      if (value >= 0 && value < 1000) value += s.dice.pick({0, 0, 0, 1, 1, value > 0 ? -1 : 0});
    }
  }
}

/// A stride, a kernel or the like, with room in the image for it.
void move_attribute_to_edge(const Subject& s) {
  Sketch::Node* node = node_with_attributes(s);
  if (!node) return;
  ir::Attribute& attribute = s.dice.pick(node->attributes);
  auto* integers = std::get_if<std::vector<std::int64_t>>(&attribute.values);
  if (!integers || integers->empty() || attribute.name == "to" ||
      is_flag(*node, attribute, s.sketch.imports[""]))
    return;
  const std::int64_t place = s.dice.between(0, std::ssize(*integers) - 1);
  const std::int64_t value = (*integers)[place] = s.edge_integer();
  Sketch::Input* image = node->inputs.empty() ? nullptr : s.sketch.input_named(node->inputs[0]);
  if (!image || image->shape.size() < 3) return;
  std::vector<Sketch::Size> shape = image->shape;
  shape[2 + (place % (std::ssize(shape) - 2))].value = s.dice.between(value, 3 * value);
  s.set_shape(*image, std::move(shape));
}

void draw_operand(const Subject& s) {
  Sketch::Node& node = s.any_node();
  redraw_operand(s, node);
  if (node.op.domain.empty() || s.sketch.meaning_of(node.op) || s.mentions.keywords.empty()) return;
  // Without a schema, only the pattern tells of the op's attributes, and only a run of their types.
  const auto& [op, name] = s.dice.pick(s.mentions.keywords);
  if (op != node.op || std::ranges::count(node.attributes, name, &ir::Attribute::name) > 0) return;
  node.attributes.push_back(s.dice.chance(0.5)
                                ? ir::make_attribute(name, ir::AttributeType::Float,
                                                     std::vector{s.dice.pick({0.5F, 1.F, 2.F})})
                                : ir::integer_attribute(name, s.dice.between(0, 2)));
}

void set_op(const Subject& s, Sketch::Node& node, std::string type) {
  node.op.type = std::move(type);
  const auto schema = ir::Schema::find("", node.op.type, s.sketch.imports[""]);
  std::erase_if(node.attributes, [&](const ir::Attribute& each) {
    return !schema || !schema->attribute(each.name);
  });
}

/// One that the rule names, or one of the same kind.
void change_op(const Subject& s) {
  Sketch::Node& node = s.any_node();
  if (!node.op.domain.empty()) return;
  std::vector<std::string> others = s.mentions.ops;
  const ops::Traits traits = record_of(node.op).traits;
  for (const ops::Trait kind : {ops::kUnary, ops::kBroadcasting, ops::kReduce}) {
    if (!traits.has_any(kind)) continue;
    std::erase_if(others, [&](const auto& op) { return !ops::info_of(op).traits.has_any(kind); });
    if (others.size() > 1 && s.dice.chance(0.7)) break;
    for (const ops::OpInfo* op : ops::all_ops()) {
      if (op->traits.has_any(kind)) others.emplace_back(op->type);
    }
  }
  if (!others.empty()) set_op(s, node, s.dice.pick(others));
}

/// Each node may become another member of a class that the rule names.
void change_ops_in_classes(const Subject& s) {
  for (Sketch::Node& node : s.sketch.nodes) {
    for (const std::vector<matcher::OpName>& members : s.mentions.classes) {
      if (std::ranges::count(members, node.op) == 0 || !s.dice.chance(0.7)) continue;
      const matcher::OpName& other = s.dice.pick(members);
      if (node.op.domain.empty() && other.domain.empty()) set_op(s, node, other.type);
      break;
    }
  }
}

void swap_inputs(const Subject& s) {
  std::vector<std::string>& inputs = s.any_node().inputs;
  if (inputs.size() < 2) return;
  const std::int64_t place = s.dice.chance(0.6) ? 0 : s.dice.between(0, std::ssize(inputs) - 2);
  std::swap(inputs[place], inputs[place + 1]);
}

/// Drops the last input, or for an op that takes any number, may add one.
void change_input_count(const Subject& s) {
  Sketch::Node& node = s.any_node();
  const auto schema = s.sketch.schema_of(node.op);
  if (!schema || node.inputs.empty()) return;
  if (schema->max_inputs() > schema->declared_inputs() && s.dice.chance(0.6)) {
    const std::string name = s.dice.pick(node.inputs);
    const Sketch::Input* input = s.sketch.input_named(name);
    node.inputs.insert(node.inputs.begin() + s.dice.between(0, std::ssize(node.inputs)),
                       input ? s.add_input(*input) : name);
  } else if (node.inputs.size() > schema->min_inputs()) {
    node.inputs.pop_back();
  }
}

/// A node reads a new input in place of a value, which others may go on reading.
void detach_input(const Subject& s) {
  Sketch::Node& node = s.any_node();
  if (node.inputs.empty()) return;
  std::string& name = s.dice.pick(node.inputs);
  const auto known = s.inferred.tensors.find(name);
  if (const Sketch::Input* input = s.sketch.input_named(name)) {
    name = s.add_input(*input);
  } else if (known != s.inferred.tensors.end()) {
    Sketch::Input fresh{"", known->second.dtype};
    for (const std::int64_t size : known->second.shape)
      fresh.shape.push_back({size < 0 ? 2 : size});
    name = s.add_input(std::move(fresh));
  }
}

/// A node reads another value, of the same element type.
void rewire_input(const Subject& s) {
  const auto node = s.sketch.nodes.begin() + s.dice.between(0, std::ssize(s.sketch.nodes) - 1);
  if (node->inputs.empty()) return;
  std::string& name = s.dice.pick(node->inputs);
  std::vector<std::string> names;
  for (const Sketch::Input& input : s.sketch.inputs) names.push_back(input.name);
  for (auto earlier = s.sketch.nodes.begin(); earlier != node; ++earlier)
    std::ranges::copy(earlier->outputs, std::back_inserter(names));
  const auto dtype_of = [&](const std::string& each) {
    const auto known = s.inferred.tensors.find(each);
    return known == s.inferred.tensors.end() ? ir::DType::Unknown : known->second.dtype;
  };
  std::erase_if(names, [&](const std::string& each) { return dtype_of(each) != dtype_of(name); });
  if (!names.empty()) name = s.dice.pick(names);
}

/// Guards may ask what makes a value.
void insert_node(const Subject& s) {
  const auto reader = s.sketch.nodes.begin() + s.dice.between(0, std::ssize(s.sketch.nodes) - 1);
  if (reader->inputs.empty() || s.mentions.ops.empty()) return;
  const std::string& op = s.dice.pick(s.mentions.ops);
  const auto schema = ir::Schema::find("", op, s.sketch.imports[""]);
  std::string& name = s.dice.pick(reader->inputs);
  if (!schema || schema->min_inputs() != 1 || name.empty()) return;
  const std::string made = s.sketch.fresh_name();
  Sketch::Node node{{"", op}, {std::exchange(name, made)}, {made}};
  s.sketch.nodes.insert(reader, std::move(node));
}

/// A second reader of the same first input, with operands of its own.
void add_sibling(const Subject& s) {
  Sketch::Node sibling = s.any_node();
  if (sibling.outputs.size() != 1) return;
  for (std::size_t i = 1; i < sibling.inputs.size(); ++i) {
    if (const Sketch::Input* input = s.sketch.input_named(sibling.inputs[i]))
      sibling.inputs[i] = s.add_input(*input);
  }
  sibling.outputs = {s.sketch.outputs.emplace_back(s.sketch.fresh_name())};
  s.sketch.nodes.push_back(std::move(sibling));
}

void expose_value(const Subject& s) {
  const Sketch::Node& node = s.any_node();
  const std::string name = node.outputs.empty() ? "" : s.dice.pick(node.outputs);
  if (!name.empty() && std::ranges::count(s.sketch.outputs, name) == 0)
    s.sketch.outputs.push_back(name);
}

constexpr auto kNodeMutations = std::to_array<Mutation>({change_opset,
                                                         change_attribute,
                                                         change_attribute,
                                                         change_attribute,
                                                         nudge_lists,
                                                         nudge_lists,
                                                         move_attribute_to_edge,
                                                         draw_operand,
                                                         draw_operand,
                                                         draw_operand,
                                                         draw_operand,
                                                         draw_operand,
                                                         change_op,
                                                         change_op,
                                                         change_ops_in_classes,
                                                         change_ops_in_classes,
                                                         swap_inputs,
                                                         change_input_count,
                                                         detach_input,
                                                         rewire_input,
                                                         insert_node,
                                                         add_sibling,
                                                         expose_value});

}  // namespace

std::span<const Mutation> node_mutations() { return kNodeMutations; }

}  // namespace regraft::verify
