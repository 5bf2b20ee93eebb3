#include "engine/edit/node_emitter.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/number_types.h"
#include "engine/edit/size_builder.h"
#include "graph/ops/operands.h"
#include "graph/sizes/reshape_target.h"
#include "graph/values/convert.h"
#include "matcher/builtins/operators.h"

namespace regraft::engine {
namespace {

using ir::DType;
using matcher::Datum;
using matcher::NodeRequest;

bool is_fully_known(const Datum& datum) {
  return datum.list() ? std::ranges::all_of(*datum.list(), is_fully_known) : !datum.is_unknown();
}

bool has_symbols(const Datum& datum) {
  return datum.list() ? std::ranges::any_of(*datum.list(), has_symbols)
                      : datum.get<ir::Dim>() != nullptr;
}

/// `datum` as a constant; `what` names it if it has to be refused.
ir::TensorRef constant_of(const Datum& datum, DType dtype, std::string_view what,
                          analysis::Facts& facts) {
  if (const auto* tensor = datum.get<ir::TensorRef>()) return *tensor;
  if (!is_fully_known(datum)) throw Refusal(fmt::format("{} is not known", what));
  if (dtype == DType::Unknown)
    throw Refusal(fmt::format("the element type for {} is not known", what));
  if (ir::TensorRef tensor = analysis::to_tensor(datum, dtype)) return tensor;
  throw Refusal(fmt::format("{} is {}, which is not a constant of type {}", what,
                            to_string(datum, facts.dims()), ir::info(dtype).name));
}

bool lists_attributes(const ir::Op& op) {
  return op.schema && !(op.declared && op.declared->signature.takes_other_attributes);
}

/// One node, from the way a rule writes it to the way the opset does.
class NodeEmitter {
 public:
  NodeEmitter(const NodeRequest& request, Edit& edit)
      : request_(request),
        edit_(edit),
        facts_(edit.facts()),
        op_(edit.op(request.op.domain, request.op.type)),
        inputs_(request.inputs) {}

  const ir::Node& build() && {
    for (const auto& [name, value] : request_.keywords) add_keyword(name, value);
    for (const matcher::Rest& rest : request_.rests) add_rest(rest);
    std::vector<bool> outputs = request_.outputs;
    if (op_.schema) outputs.resize(std::max(outputs.size(), op_.schema->min_outputs()), true);
    count_split_outputs(std::ssize(outputs));
    emit_reshape_target();
    add_placeholders();

    ir::Values inputs;
    for (std::size_t i = 0; i < inputs_.size(); ++i) inputs.push_back(input_value(i));
    drop_idle_padding();
    const ir::Node& node = edit_.add_node(op_, std::move(inputs), std::move(attributes_), outputs);
    check_meaning(node);
    return node;
  }

 private:
  /// A declared op may have the name of one of ONNX's, or of its attributes, and mean another
  /// thing.
  bool is_standard() const { return op_.schema && !op_.declared; }

  std::string describe(std::string_view operand) const {
    return fmt::format("'{}' of the new {}", operand, op_.type);
  }

  bool is_given(std::string_view name) const {
    const auto is_it = [&](std::string_view other) {
      return ops::same_operand(ops::info_of(op_), other, name);
    };
    return std::ranges::any_of(
               request_.keywords, is_it,
               [](const auto& keyword) -> const std::string& { return keyword.first; }) ||
           std::ranges::any_of(attributes_, is_it, &ir::Attribute::name);
  }

  void add_keyword(std::string_view name, const Datum& value) {
    if (value.is_none()) return;
    if (!op_.schema) return add_attribute(name, value, std::nullopt);
    const ops::Slot slot = ops::slot_of(op_, name);
    if (slot.attribute) {
      add_attribute(*slot.attribute, value, op_.schema->attribute(*slot.attribute)->type);
    } else if (slot.input) {
      inputs_.resize(std::max(inputs_.size(), *slot.input + 1), matcher::None());
      if (!inputs_[*slot.input].is_none())
        throw Refusal(fmt::format("{} is given twice", describe(name)));
      inputs_[*slot.input] = slot.is_vector_of_one && value.number() ? Datum::List{value} : value;
    }
    const bool is_lacking = !slot.attribute && !slot.input;
    if (is_lacking && op_.declared) return add_attribute(name, value, std::nullopt);
    if (is_lacking || (name == "axes" && value.list() && value.list()->empty()))
      to_read_back_.emplace_back(name, value);
  }

  void add_attribute(std::string_view name, Datum value, std::optional<ir::AttributeType> type) {
    const bool takes_tensor = type == ir::AttributeType::Tensor;
    if (value.is_tensor()) {
      const ir::TensorRef tensor = analysis::fact_of(value, facts_).tensor();
      if (!tensor)
        throw Refusal(fmt::format("{} must be a constant at opset {}", describe(name), op_.opset));
      value = takes_tensor || !type ? Datum(tensor) : analysis::from_tensor(*tensor);
    } else if (takes_tensor) {
      const bool is_fill = op_.type == "ConstantOfShape" && !value.list();
      value = constant_of(
          is_fill ? Datum::List{value} : value,
          request_.wanted != DType::Unknown ? request_.wanted : analysis::natural_dtype(value),
          describe(name), facts_);
    }
    if (!is_fully_known(value)) throw Refusal(fmt::format("{} is not known", describe(name)));
    std::optional<ir::Attribute> attribute = analysis::to_attribute(std::string(name), value, type);
    if (!attribute)
      throw Refusal(
          fmt::format("{} cannot be {}", describe(name), to_string(value, facts_.dims())));
    attributes_.push_back(std::move(*attribute));
  }

  /// A keyword wins over the same attribute in `**rest`.
  void add_rest(const matcher::Rest& rest) {
    const ir::Node& source = *rest.node;
    if (source.op != &op_ && lists_attributes(*source.op) && lists_attributes(op_))
      return translate_rest(rest);
    for (const std::string_view name : rest.names) {
      if (is_given(name)) continue;
      if (const ir::Attribute* attribute = source.attribute(name)) {
        attributes_.push_back(*attribute);
      } else if (source.op == &op_) {
        implied_as_before_.push_back(name);
      }
    }
  }

  /// Another op may write an attribute differently, or give it another default.
  void translate_rest(const matcher::Rest& rest) {
    const ir::Node& source = *rest.node;
    if (const std::string misfit = source.op->declared ? source.op->declared->misfit(source) : "";
        !misfit.empty())
      throw Refusal(fmt::format("{} is not valid: {}", ir::describe(source), misfit));
    for (const std::string& name : source.op->schema->attribute_names()) {
      if (is_given(name) || std::ranges::count(rest.mentioned, name) > 0) continue;
      const ops::Slot slot = ops::slot_of(op_, name);
      const std::optional<ir::Attribute> stated = source.op->schema->default_attribute(name);
      const ir::Attribute* attribute =
          source.attribute(name) ? source.attribute(name) : (stated ? &*stated : nullptr);
      if (!attribute && slot.attribute && op_.declared) pass_on_default(source, name);
      if (!attribute) continue;
      if (slot.attribute && op_.schema->attribute(*slot.attribute)->type == attribute->type) {
        attributes_.push_back(*attribute);
      } else if (slot.attribute || slot.input) {
        add_keyword(name, analysis::from_attribute(*attribute));
      } else if (!ops::is_at_default(source, name, facts_)) {
        throw Refusal(fmt::format("{} has no attribute '{}'", op_.type, name));
      }
    }
  }

  /// One that depends on the source's shapes, unless the declared op can leave it out too.
  void pass_on_default(const ir::Node& source, const std::string& name) {
    if (op_.schema->attribute(name)->required || op_.schema->default_attribute(name))
      add_keyword(name, ops::read_operand(source, name, facts_).value_or(Datum()));
  }

  /// Some opsets require the inputs before an optional one, if only empty.
  void add_placeholders() {
    if (!ops::info_of(op_).traits.has_any(ops::kHasPlaceholders)) return;
    const std::size_t required = op_.schema->min_inputs();
    if (required == op_.schema->max_inputs()) return;
    inputs_.resize(std::max(inputs_.size(), required), matcher::None());
    for (Datum& input : std::span(inputs_).subspan(1, required - 1)) {
      if (input.is_none()) input = analysis::to_tensor(Datum::List(), DType::Float32);
    }
  }

  /// From opset 18, an even Split has to say how many parts it makes.
  void count_split_outputs(std::int64_t count) {
    if (op_.type != "Split" || !is_standard() || !op_.schema->attribute("num_outputs")) return;
    if (inputs_.size() > 1 && !inputs_[1].is_none()) {
      std::erase_if(attributes_,
                    [](const ir::Attribute& attribute) { return attribute.name == "num_outputs"; });
    } else if (!is_given("num_outputs")) {
      add_attribute("num_outputs", count, ir::AttributeType::Int);
    }
  }

  /// A target with symbols in it says which shape is wanted. It becomes a constant with 0 and -1
  /// where that is provably the same; otherwise it is computed, and a size that turns out 0 must
  /// stay 0.
  void emit_reshape_target() {
    if (op_.type != "Reshape" || !is_standard() || inputs_.size() != 2 || !inputs_[0].is_tensor() ||
        !inputs_[1].list() || !has_symbols(inputs_[1])) {
      return;
    }
    analysis::Dims& dims = facts_.dims();
    const std::optional<ir::Shape> input = analysis::fact_of(inputs_[0], facts_).type.shape;
    const auto allowzero = std::ranges::find(attributes_, "allowzero", &ir::Attribute::name);
    const bool zero_copies =
        allowzero == attributes_.end() || allowzero->single<std::int64_t>() == 0;
    if (allowzero != attributes_.end()) attributes_.erase(allowzero);

    ir::Shape wanted;
    bool needs_allowzero = false;
    for (const Datum& entry : *inputs_[1].list()) {
      const ir::Dim copied =
          input && wanted.size() < input->size() ? (*input)[wanted.size()] : ir::Dim();
      const ir::Dim size =
          wanted.emplace_back(entry.dim() == 0 && zero_copies ? copied : entry.dim());
      if (!size.is_known()) throw Refusal(fmt::format("{} is not known", describe("shape")));
      needs_allowzero = needs_allowzero || (dims.equal(size, 0) != false && size != copied);
    }
    const auto constant = analysis::constant_reshape_target(input, wanted, dims);
    inputs_[1] = constant ? Datum::list_of(*constant) : Datum::list_of(wanted);
    if (constant || !needs_allowzero) return;
    if (!op_.schema->attribute("allowzero")) {
      throw Refusal(fmt::format("a size in {} may be 0, which before opset 14 means something else",
                                describe("shape")));
    }
    add_attribute("allowzero", std::int64_t{1}, ir::AttributeType::Int);
  }

  /// `pads` reads as zeros under `auto_pad=VALID`, but a node may not have both.
  void drop_idle_padding() {
    const auto automatic = std::ranges::find(attributes_, "auto_pad", &ir::Attribute::name);
    if (!is_standard() || automatic == attributes_.end() ||
        automatic->single<std::string>() == "NOTSET")
      return;
    const bool is_valid = automatic->single<std::string>() == "VALID";
    const auto pads = std::ranges::find(attributes_, "pads", &ir::Attribute::name);
    if (pads == attributes_.end()) return;
    if (!is_valid ||
        std::ranges::any_of(pads->all<std::int64_t>(), [](std::int64_t pad) { return pad != 0; })) {
      throw Refusal(fmt::format("the new {} would have both 'pads' and 'auto_pad'", op_.type));
    }
    attributes_.erase(pads);
  }

  const ir::Value* input_value(std::size_t index) {
    const Datum& input = inputs_[index];
    if (input.is_none() || input.value()) return input.value();
    const bool is_named = op_.schema && index < op_.schema->max_inputs();
    const std::string what = describe(is_named ? std::string(op_.schema->input(index).name)
                                               : fmt::format("input {}", index));
    return &emit_value(input, dtype_for_number(op_, inputs_, index, request_.wanted, facts_), what,
                       edit_, inputs_);
  }

  /// What the opset cannot express must be its default.
  void check_meaning(const ir::Node& node) const {
    for (const auto& [name, value] : to_read_back_) {
      const Datum meant = ops::normalize_operand(node, name, value, facts_);
      if (matcher::equal(ops::read_operand(node, name, facts_).value_or(Datum()), meant, facts_) !=
          true) {
        throw Refusal(fmt::format("at opset {}, {} cannot be {}", op_.opset, describe(name),
                                  to_string(value, facts_.dims())));
      }
    }
    for (const std::string_view name : ops::implied_operands(node)) {
      if (is_given(name) || std::ranges::count(implied_as_before_, name) > 0 ||
          ops::is_at_default(node, name, facts_))
        continue;
      throw Refusal(
          fmt::format("at opset {}, {} cannot be at its default", op_.opset, describe(name)));
    }
  }

  const NodeRequest& request_;
  Edit& edit_;
  analysis::Facts& facts_;
  const ir::Op& op_;
  std::vector<Datum> inputs_;
  std::vector<ir::Attribute> attributes_;
  std::vector<std::pair<std::string, Datum>> to_read_back_;
  std::vector<std::string_view> implied_as_before_;
};

/// With its numbers in the element type of its first tensor. A list of integers is left as it is,
/// since it is mostly sizes or axes. Nothing if that changes no input.
std::optional<NodeRequest> with_numbers_like_data(NodeRequest request,
                                                  const analysis::Facts& facts) {
  const auto data = std::ranges::find_if(request.inputs, &Datum::is_tensor);
  if (data == request.inputs.end()) return std::nullopt;
  const DType dtype = analysis::fact_of(*data, facts).type.dtype;
  bool has_changed = false;
  for (Datum& input : request.inputs) {
    const bool follows = input.list() ? analysis::natural_dtype(input) == DType::Float32
                                      : input.number().has_value();
    ir::TensorRef tensor =
        follows && dtype != DType::Unknown ? analysis::to_tensor(input, dtype) : nullptr;
    has_changed = has_changed || tensor;
    if (tensor) input = std::move(tensor);
  }
  return has_changed ? std::optional(std::move(request)) : std::nullopt;
}

}  // namespace

const ir::Node& emit_node(const NodeRequest& request, Edit& edit) try {
  return NodeEmitter(request, edit).build();
} catch (const Invalid&) {
  // A signature has no element types, so only a meaning can show which one a number needs.
  const ir::DeclaredOp* declared = edit.op(request.op.domain, request.op.type).declared;
  const std::optional<NodeRequest> other = declared && declared->has_meaning
                                               ? with_numbers_like_data(request, edit.facts())
                                               : std::nullopt;
  if (!other) throw;
  return NodeEmitter(*other, edit).build();
}

const ir::Value* add_op(Edit& edit, std::string type, std::vector<Datum> inputs,
                        std::vector<std::pair<std::string, Datum>> keywords) {
  const NodeRequest request{{"", std::move(type)}, std::move(inputs), std::move(keywords)};
  return edit.fold(emit_node(request, edit))[0];
}

const ir::Value& emit_value(const Datum& datum, DType dtype, std::string_view what, Edit& edit,
                            std::span<const Datum> nearby) {
  if (datum.value()) return *datum.value();
  if (!has_symbols(datum) || dtype == DType::Unknown)
    return edit.add_constant(constant_of(datum, dtype, what, edit.facts()));
  std::vector<ir::Dim> sizes;
  for (const Datum& size : datum.list() ? *datum.list() : Datum::List{datum})
    sizes.push_back(size.dim());
  if (std::ranges::count(sizes, ir::Dim()) > 0) throw Refusal(fmt::format("{} is not known", what));
  std::vector<const ir::Value*> sources;
  for (const Datum& each : nearby) sources.push_back(each.value());
  std::ranges::copy(edit.changes().size_sources, std::back_inserter(sources));
  return compute_sizes(sizes, /*is_vector=*/datum.list() != nullptr, dtype, sources, edit);
}

matcher::OpName op_named(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {"", std::string(name)};
  return {std::string(ir::canonical_domain(name.substr(0, dot))),
          std::string(name.substr(dot + 1))};
}

}  // namespace regraft::engine
