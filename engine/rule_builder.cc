#include "engine/rule_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "matcher/builder.h"
#include "matcher/convert.h"
#include "matcher/defaults.h"
#include "matcher/operands.h"
#include "matcher/operators.h"

namespace regraft::engine {
namespace {

using ir::DType;
using matcher::Datum;
using matcher::NodeRequest;

bool is_fully_known(const Datum& datum) {
  return datum.list() ? std::ranges::all_of(*datum.list(), is_fully_known) : !datum.is_unknown();
}

/// `datum` as a constant; `what` names it if it has to be refused.
ir::TensorRef constant_of(const Datum& datum, DType dtype, std::string_view what,
                          analysis::Facts& facts) {
  if (const auto* tensor = datum.get<ir::TensorRef>()) return *tensor;
  if (!is_fully_known(datum)) throw Refusal(fmt::format("{} is not known", what));
  if (dtype == DType::Unknown)
    throw Refusal(fmt::format("the element type for {} is not known", what));
  if (ir::TensorRef tensor = matcher::to_tensor(datum, dtype)) return tensor;
  throw Refusal(fmt::format("{} is {}, which is no constant of type {}", what,
                            to_string(datum, facts.dims()), ir::info(dtype).name));
}

/// One node, from the way a rule writes it to the way the opset does.
class NodeSpeller {
 public:
  NodeSpeller(const NodeRequest& request, Edit& edit)
      : request_(request),
        edit_(edit),
        facts_(edit.facts()),
        op_(edit.op(request.op.domain, request.op.type)),
        inputs_(request.inputs) {}

  const ir::Node& build() && {
    for (const auto& [name, value] : request_.keywords) add_keyword(name, value);
    for (const matcher::Rest& rest : request_.rests) add_rest(rest);
    std::vector<bool> outputs;
    for (const NodeRequest::Output& output : request_.outputs) outputs.push_back(output.is_present);
    if (op_.schema) outputs.resize(std::max(outputs.size(), op_.schema->min_outputs()), true);
    count_split_outputs(std::ssize(outputs));

    ir::Values inputs;
    for (std::size_t i = 0; i < inputs_.size(); ++i) inputs.push_back(input_value(i));
    drop_idle_padding();
    const ir::Node& node = edit_.add_node(op_, std::move(inputs), std::move(attributes_), outputs);
    check_meaning(node);
    return node;
  }

 private:
  std::string describe(std::string_view operand) const {
    return fmt::format("'{}' of the new {}", operand, op_.type);
  }

  bool is_given(std::string_view name) const {
    const auto is_it = [&](std::string_view other) {
      return matcher::same_operand(op_.type, other, name);
    };
    return std::ranges::any_of(
               request_.keywords, is_it,
               [](const auto& keyword) -> const std::string& { return keyword.first; }) ||
           std::ranges::any_of(attributes_, is_it, &ir::Attribute::name);
  }

  void add_keyword(std::string_view name, const Datum& value) {
    if (value.is_none()) return;
    if (!op_.schema) return add_attribute(name, value, std::nullopt);
    const matcher::Spelling spelling = matcher::spelling_of(*op_.schema, op_.type, name);
    if (spelling.attribute) {
      add_attribute(*spelling.attribute, value, op_.schema->attribute(*spelling.attribute)->type);
    } else if (spelling.input) {
      inputs_.resize(std::max(inputs_.size(), *spelling.input + 1), matcher::None());
      if (!inputs_[*spelling.input].is_none())
        throw Refusal(fmt::format("{} is given twice", describe(name)));
      inputs_[*spelling.input] =
          spelling.is_vector_of_one && value.number() ? Datum::List{value} : value;
    }
    const bool is_lacking = !spelling.attribute && !spelling.input;
    if (is_lacking || (name == "axes" && value.list() && value.list()->empty()))
      to_read_back_.emplace_back(name, value);
  }

  void add_attribute(std::string_view name, Datum value, std::optional<ir::AttributeType> type) {
    const bool takes_tensor = type == ir::AttributeType::Tensor;
    if (value.is_tensor()) {
      const ir::TensorRef tensor = matcher::fact_of(value, facts_).tensor();
      if (!tensor)
        throw Refusal(fmt::format("{} must be a constant at opset {}", describe(name), op_.opset));
      value = takes_tensor || !type ? Datum(tensor) : matcher::from_tensor(*tensor);
    } else if (takes_tensor) {
      const bool is_fill = op_.type == "ConstantOfShape" && !value.list();
      value = constant_of(is_fill ? Datum::List{value} : value,
                          result_dtype().value_or(matcher::natural_dtype(value)), describe(name),
                          facts_);
    }
    if (!is_fully_known(value)) throw Refusal(fmt::format("{} is not known", describe(name)));
    std::optional<ir::Attribute> attribute = matcher::to_attribute(std::string(name), value, type);
    if (!attribute)
      throw Refusal(
          fmt::format("{} cannot be {}", describe(name), to_string(value, facts_.dims())));
    attributes_.push_back(std::move(*attribute));
  }

  /// A keyword wins over the same attribute in `**rest`.
  void add_rest(const matcher::Rest& rest) {
    for (const std::string_view name : rest.names) {
      if (is_given(name)) continue;
      if (const ir::Attribute* attribute = rest.node->attribute(name)) {
        attributes_.push_back(*attribute);
      } else if (rest.node->op == &op_) {
        implied_as_before_.push_back(name);
      }
    }
  }

  /// From opset 18, an even Split has to say how many parts it makes.
  void count_split_outputs(std::int64_t count) {
    if (op_.type != "Split" || !op_.schema || !op_.schema->attribute("num_outputs")) return;
    if (inputs_.size() > 1 && !inputs_[1].is_none()) {
      std::erase_if(attributes_,
                    [](const ir::Attribute& attribute) { return attribute.name == "num_outputs"; });
    } else if (!is_given("num_outputs")) {
      add_attribute("num_outputs", count, ir::AttributeType::Int);
    }
  }

  /// `pads` reads as zeros under `auto_pad=VALID`, but a node may not have both.
  void drop_idle_padding() {
    const auto automatic = std::ranges::find(attributes_, "auto_pad", &ir::Attribute::name);
    if (!op_.schema || automatic == attributes_.end() ||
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

  std::optional<DType> result_dtype() const {
    const ir::Value* replaced = request_.outputs.front().replaces;
    if (!replaced || facts_.of(*replaced).type.dtype == DType::Unknown) return std::nullopt;
    return facts_.of(*replaced).type.dtype;
  }

  /// A number takes the element type that the schema asks for.
  DType dtype_for(std::size_t index) const {
    const DType natural = matcher::natural_dtype(inputs_[index]);
    if (!op_.schema || index >= op_.schema->max_inputs()) return natural;
    const ir::Schema& schema = *op_.schema;
    const std::vector<DType> allowed = schema.input_dtypes(index);
    if (allowed.size() == 1) return allowed[0];

    const std::string_view variable = schema.input(index).type_variable;
    std::optional<DType> shared;
    for (std::size_t i = 0; i < std::min(inputs_.size(), schema.max_inputs()); ++i) {
      if (!inputs_[i].is_tensor() || schema.input(i).type_variable != variable) continue;
      shared = std::max(shared.value_or(DType::Unknown),
                        matcher::fact_of(inputs_[i], facts_).type.dtype);
    }
    if (shared.value_or(DType::Unknown) != DType::Unknown) return *shared;
    if (schema.output(0).type_variable == variable && result_dtype()) return *result_dtype();
    if (shared) return DType::Unknown;

    // It has a type of its own, as Pow's exponent and Gather's indices do.
    const DType first =
        inputs_[0].is_tensor() ? matcher::fact_of(inputs_[0], facts_).type.dtype : DType::Unknown;
    for (const DType candidate : {ir::is_float(first) ? first : natural, natural, DType::Float32}) {
      if (std::ranges::count(allowed, candidate) > 0) return candidate;
    }
    return natural;
  }

  const ir::Value* input_value(std::size_t index) {
    const Datum& input = inputs_[index];
    if (input.is_none() || input.value()) return input.value();
    const bool is_named = op_.schema && index < op_.schema->max_inputs();
    const std::string what = describe(is_named ? std::string(op_.schema->input(index).name)
                                               : fmt::format("input {}", index));
    const ir::TensorRef tensor = constant_of(input, dtype_for(index), what, facts_);
    return &edit_.add_constant(tensor);
  }

  /// What the opset cannot spell, it has to mean by itself.
  void check_meaning(const ir::Node& node) const {
    for (const auto& [name, value] : to_read_back_) {
      const Datum meant = matcher::normalize_operand(node, name, value, facts_);
      if (matcher::equal(matcher::read_operand(node, name, facts_).value_or(Datum()), meant,
                         facts_) != true) {
        throw Refusal(fmt::format("at opset {}, {} cannot be {}", op_.opset, describe(name),
                                  to_string(value, facts_.dims())));
      }
    }
    for (const std::string_view name : matcher::implied_operands(node)) {
      if (is_given(name) || std::ranges::count(implied_as_before_, name) > 0 ||
          matcher::is_at_default(node, name, facts_))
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
  std::vector<std::pair<std::string_view, Datum>> to_read_back_;
  std::vector<std::string_view> implied_as_before_;
};

class RuleBuilder final : public matcher::Builder {
 public:
  explicit RuleBuilder(Edit& edit) : edit_(edit) {}

  ir::Values build(const NodeRequest& request) override {
    ir::Values outputs = edit_.fold(NodeSpeller(request, edit_).build());
    outputs.resize(request.outputs.size());
    return outputs;
  }

  const ir::Value& replace(const ir::Value& matched, const Datum& replacement) override {
    analysis::Facts& facts = edit_.facts();
    const ir::Value* value = replacement.value();
    if (!value) {
      const std::string what = fmt::format("the replacement of '{}'", matched.name);
      value =
          &edit_.add_constant(constant_of(replacement, facts.of(matched).type.dtype, what, facts));
    }
    // The result of a custom op is what it replaces, and later lines may build on that.
    if (!value->graph && value->producer && value->producer->is_opaque())
      facts.inherit(*value, {.type = facts.of(matched).type});
    edit_.replace(matched, *value);
    return *value;
  }

  [[noreturn]] void refuse(std::string reason) override { throw Refusal(reason); }

 private:
  Edit& edit_;
};

}  // namespace

void build_rewrite(const Rule& rule, const matcher::Frame& frame, Edit& edit) {
  for (const auto& [name, slot] : rule.program.names)
    edit.bind(name, frame[slot].value_or(matcher::None()));
  for (const auto& [domain, version] : rule.imports) edit.import(domain, version);
  RuleBuilder builder(edit);
  matcher::run_rewrite(rule.program, frame, edit.facts(), builder);
  if (edit.changes().replacements.empty()) throw Refusal("it would change nothing");
}

}  // namespace regraft::engine
