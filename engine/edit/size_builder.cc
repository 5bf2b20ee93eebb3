#include "engine/edit/size_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace regraft::engine {
namespace {

using analysis::Dims;
using ir::Dim;
using ir::Value;

/// Works in scalars, or in vectors of one, which a Concat can join.
class SizeBuilder {
 public:
  SizeBuilder(bool is_vector, std::span<const Value* const> sources, Edit& edit)
      : is_vector_(is_vector), edit_(edit), facts_(edit.facts()) {
    for (const ir::Graph* graph = &edit.graph(); graph; graph = graph->parent()) {
      std::vector<const Value*> inputs;
      const auto& changed = edit.changes().inputs;
      for (const ir::Declaration& input : changed && !graph->owner ? *changed : graph->inputs)
        inputs.push_back(input.value);
      sources_.insert(sources_.begin(), inputs.begin(), inputs.end());
    }
    sources_.insert(sources_.end(), sources.begin(), sources.end());
    std::erase_if(sources_,
                  [&](const Value* source) { return !source || !facts_.of(*source).type.shape; });
  }

  const Value& build(std::span<const Dim> sizes) {
    if (!is_vector_) return size(sizes[0]);
    for (const Value* source : sources_) {
      if (std::ranges::equal(*facts_.of(*source).type.shape, sizes)) return shape_of(*source);
    }
    ir::Values pieces;
    for (auto next = sizes.begin(); next != sizes.end();) {
      const auto symbol = std::find_if(next, sizes.end(), [](Dim dim) { return dim.is_symbol(); });
      if (symbol != next) pieces.push_back(&constant({next, symbol}));
      if (symbol != sizes.end()) pieces.push_back(&size(*symbol));
      next = symbol == sizes.end() ? symbol : symbol + 1;
    }
    return pieces.size() == 1 ? *pieces[0]
                              : find_or_add("Concat", std::move(pieces), sizes,
                                            {ir::integer_attribute("axis", 0)});
  }

 private:
  const Value& constant(std::span<const Dim> sizes) {
    std::vector<ir::Number> numbers;
    for (const Dim each : sizes) numbers.emplace_back(each.value());
    std::vector<std::int64_t> dims(is_vector_ ? 1 : 0, std::ssize(sizes));
    return edit_.add_constant(ir::make_tensor(ir::DType::Int64, std::move(dims), numbers));
  }

  const Value& add(std::string_view type, ir::Values inputs,
                   std::vector<ir::Attribute> attributes = {}) {
    return *edit_.add_node(edit_.op("", type), std::move(inputs), std::move(attributes)).outputs[0];
  }

  /// A node of this type that reads one of these inputs and already holds `contents`, or a new one.
  const Value& find_or_add(std::string_view type, ir::Values inputs, std::span<const Dim> contents,
                           std::vector<ir::Attribute> attributes = {}) {
    const std::int64_t rank = is_vector_ || type == "Shape" ? 1 : 0;
    for (const Value* input : inputs) {
      for (const ir::Use& use : input->uses) {
        if (!use.node->op || use.node->graph != &edit_.graph() || !use.node->is(type) ||
            !use.node->output(0))
          continue;
        const Value& output = *use.node->output(0);
        const analysis::Fact& fact = facts_.of(output);
        if (fact.rank() == rank && fact.contents && std::ranges::equal(*fact.contents, contents))
          return output;
      }
    }
    return add(type, std::move(inputs), std::move(attributes));
  }

  const Value& shape_of(const Value& source) {
    const Value*& shape = shapes_[source.id];
    if (!shape) shape = &find_or_add("Shape", {&source}, *facts_.of(source).type.shape);
    return *shape;
  }

  const Value& size(Dim dim) {
    if (dim.is_constant()) return constant({&dim, 1});
    if (const auto known = sizes_.find(dim); known != sizes_.end()) return *known->second;
    const Value& value = compute(dim);
    sizes_[dim] = &value;
    return value;
  }

  const Value& compute(Dim dim) {
    for (const Value* source : sources_) {
      const ir::Shape& shape = *facts_.of(*source).type.shape;
      const Dim axis = std::ranges::find(shape, dim) - shape.begin();
      if (axis != std::ssize(shape))
        return find_or_add("Gather", {&shape_of(*source), &constant({&axis, 1})}, {&dim, 1});
    }
    analysis::Dims& dims = facts_.dims();
    auto [kind, operands] = dims.take_apart(dim);
    if (kind == Dims::Kind::Broadcast) operands = in_sizes_at_hand(std::move(operands), dim);
    const auto may_be_negative = [&](Dim operand) { return dims.bounds(operand).low < 0; };
    // ONNX's Div rounds toward zero.
    if (kind == Dims::Kind::Size ||
        (kind == Dims::Kind::FloorDivide && std::ranges::any_of(operands, may_be_negative))) {
      throw Refusal(fmt::format("no available tensor has the size {}", dims.to_string(dim)));
    }
    const Value* result = &size(operands[0]);
    for (const Dim operand : std::span(operands).subspan(1))
      result = &combine(kind, *result, size(operand), dim);
    return *result;
  }

  /// The operands of a broadcast, with those that a source has broadcast already as one size. Only
  /// where an operand cannot be computed from the inputs, and so may be nowhere else.
  std::vector<Dim> in_sizes_at_hand(std::vector<Dim> operands, Dim whole) {
    Dims& dims = facts_.dims();
    std::vector<Dim> found;
    for (const Value* source : sources_) {
      for (const Dim size : *facts_.of(*source).type.shape) {
        if (dims.is_from_inputs(size) || dims.broadcast(size, whole) != whole) continue;
        const auto is_part = [&](Dim operand) { return dims.broadcast(size, operand) == size; };
        if (std::erase_if(operands, is_part) > 0) found.push_back(size);
      }
    }
    found.insert(found.end(), operands.begin(), operands.end());
    return found;
  }

  const Value& combine(Dims::Kind kind, const Value& a, const Value& b, Dim whole) {
    switch (kind) {
      case Dims::Kind::Sum: return find_or_add("Add", {&a, &b}, {&whole, 1});
      case Dims::Kind::Product: return find_or_add("Mul", {&a, &b}, {&whole, 1});
      case Dims::Kind::FloorDivide: return find_or_add("Div", {&a, &b}, {&whole, 1});
      case Dims::Kind::Min: return add("Min", {&a, &b});
      case Dims::Kind::Max: return add("Max", {&a, &b});
      case Dims::Kind::Or: return add("Where", {&add("Equal", {&a, &size(0)}), &b, &a});
      default: return add("Where", {&add("Equal", {&a, &size(1)}), &b, &a});
    }
  }

  bool is_vector_;
  Edit& edit_;
  analysis::Facts& facts_;
  std::vector<const Value*> sources_;
  std::map<std::uint32_t, const Value*> shapes_;
  std::map<Dim, const Value*> sizes_;
};

}  // namespace

const Value& compute_sizes(std::span<const Dim> sizes, bool is_vector, ir::DType dtype,
                           std::span<const Value* const> sources, Edit& edit) {
  const Value& computed = SizeBuilder(is_vector, sources, edit).build(sizes);
  if (dtype == ir::DType::Int64) return computed;
  return *edit.add_node(edit.op("", "Cast"), {&computed}, {ir::dtype_attribute("to", dtype)})
              .outputs[0];
}

}  // namespace regraft::engine
