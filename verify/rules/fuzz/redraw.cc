// Chooses operands again for a node that is there already, from its op's record.

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "graph/ops/operands.h"
#include "graph/values/convert.h"
#include "verify/rules/fuzz/mutate.h"
#include "verify/rules/fuzz/operands.h"

namespace regraft::verify {
namespace {

class OperandChooser {
 public:
  OperandChooser(const Subject& s, Sketch::Node& node, ir::Schema schema, ir::DType dtype)
      : s_(s),
        node_(node),
        sample_{record_of(node.op), schema, dtype, {}, {}, node.outputs.size(), *this, s.dice} {}

  /// Calls `work` with one, unless the record's samples cannot be used for this node.
  static void with(const Subject& s, Sketch::Node& node, const auto& work) {
    const auto schema = s.sketch.schema_of(node.op);
    const auto first = s.inferred.tensors.find(node.inputs.empty() ? "" : node.inputs[0]);
    if (!schema || first == s.inferred.tensors.end()) return;
    const Sizes& shape = first->second.shape;
    if (std::ssize(shape) < record_of(node.op).sample_inputs.lowest_rank ||
        std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; }))
      return;
    OperandChooser chooser(s, node, *schema, first->second.dtype);
    chooser.sample_.shapes = {shape};
    work(chooser);
  }

  /// `Sample::operand`: as the node has it.
  matcher::Datum operator()(std::string_view name) const {
    const ops::Slot slot = ops::slot_of(sample_.schema, sample_.op, name);
    const auto attribute =
        std::ranges::find(node_.attributes, slot.attribute.value_or(""), &ir::Attribute::name);
    if (attribute != node_.attributes.end()) return analysis::from_attribute(*attribute);
    const Sketch::Input* input = slot.input && *slot.input < node_.inputs.size()
                                     ? s_.sketch.input_named(node_.inputs[*slot.input])
                                     : nullptr;
    return input && input->constant ? analysis::from_tensor(*input->constant) : matcher::None();
  }

  void redraw_any() {
    const std::vector<std::string> names = sample_.schema.attribute_names();
    const auto inputs = static_cast<std::int64_t>(sample_.schema.declared_inputs());
    if (inputs > 1 && (names.empty() || s_.dice.chance(0.4)))
      return redraw_input(s_.dice.between(1, inputs - 1));
    if (!names.empty()) redraw_attribute(s_.dice.pick(names));
  }

  void refit() {
    for (std::size_t index = 1; index < std::min(node_.inputs.size(), sample_.schema.max_inputs());
         ++index) {
      if (s_.sketch.input_named(node_.inputs[index]) && !is_structural_at(index))
        redraw_input(index);
    }
  }

 private:
  bool is_structural_at(std::size_t index) const {
    return ops::is_structural(sample_.op, sample_.schema.input(index).name);
  }

  void redraw_attribute(const std::string& name) {
    const ir::AttributeType type = sample_.schema.attribute(name)->type;
    matcher::Datum value = ops::choose_value(sample_, name);
    if (value.is_none() && type == ir::AttributeType::Float) value = matcher::Real{s_.edge_real()};
    if (value.is_none() && type == ir::AttributeType::Ints && sample_.spatial_rank() > 0 &&
        !ops::is_structural(sample_.op, name)) {
      value = matcher::Datum::list_of(
          ops::several(sample_.spatial_rank(), [&] { return s_.dice.between(0, 1); }));
    }
    auto attribute = value.is_none() ? std::nullopt : analysis::to_attribute(name, value, type);
    std::erase_if(node_.attributes, [&](const ir::Attribute& each) { return each.name == name; });
    if (attribute) node_.attributes.push_back(std::move(*attribute));
  }

  /// The old one stays for its other readers.
  void redraw_input(std::size_t index) {
    node_.inputs.resize(std::max(node_.inputs.size(), index + 1));
    const auto [name, variable, arity] = sample_.schema.input(index);
    const std::vector<ir::DType> allowed = sample_.schema.input_dtypes(index);
    const Sketch::Input* old = s_.sketch.input_named(node_.inputs[index]);
    const bool is_list =
        is_structural_at(index) && variable != sample_.schema.input(0).type_variable;
    const ir::DType liked = old ? old->dtype : is_list ? ir::DType::Int64 : sample_.dtype;
    const ir::DType dtype =
        std::ranges::count(allowed, liked) > 0 ? liked : choose_dtype(allowed, s_.dice);
    if (dtype == ir::DType::Unknown) return;
    if (is_structural_at(index)) {
      const ir::TensorRef contents = analysis::to_tensor(ops::choose_value(sample_, name), dtype);
      if (contents) node_.inputs[index] = s_.add_input(Sketch::Input::of("", contents));
      return;
    }
    sample_.shapes.resize(1);
    for (std::size_t i = 1; i < index; ++i) {
      const auto inferred = s_.inferred.tensors.find(node_.inputs[i]);
      if (const Sketch::Input* input = s_.sketch.input_named(node_.inputs[i])) {
        sample_.shapes.push_back(input->dims());
      } else if (inferred != s_.inferred.tensors.end()) {
        sample_.shapes.push_back(inferred->second.shape);
      }
    }
    Sketch::Input input = old ? *old : Sketch::Input{"", dtype};
    if (!old && s_.dice.chance(0.7)) input.constant = choose_constant(dtype, {}, s_.dice);
    std::vector<Sketch::Size> shape;
    for (const std::int64_t size : ops::later_shape(sample_, name)) shape.push_back({size});
    s_.set_shape(input, std::move(shape));
    node_.inputs[index] = s_.add_input(std::move(input));
  }

  const Subject& s_;
  Sketch::Node& node_;
  ops::Sample sample_;
};

}  // namespace

void redraw_operand(const Subject& s, Sketch::Node& node) {
  OperandChooser::with(s, node, [](OperandChooser& chooser) { chooser.redraw_any(); });
  while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
}

void refit_inputs(const Subject& s, Sketch::Node& node) {
  OperandChooser::with(s, node, [](OperandChooser& chooser) { chooser.refit(); });
}

}  // namespace regraft::verify
