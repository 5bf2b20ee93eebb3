#include "verify/models/widen.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "verify/models/appender.h"

namespace regraft::verify {
namespace {

using ir::DType;

ir::Type widened(ir::Type type, DType half) {
  if (type.dtype == half) type.dtype = DType::Float32;
  if (type.element) type.element = std::make_shared<ir::Type>(widened(*type.element, half));
  return type;
}

std::string widened_declaration(const std::string& declaration, DType half) {
  const ir::Type type = ir::declared_type(declaration);
  if (widened(type, half) == type) return declaration;
  return ir::redeclare(declaration, widened(type, half));
}

bool names_type(const ir::Node& node, const ir::Attribute& attribute, DType dtype) {
  const ops::Operand* operand = ops::common_operand(attribute.name);
  return !node.is_opaque() && operand && operand->roles.has_any(ops::kDType) &&
         attribute.single<std::int64_t>() == static_cast<std::int64_t>(dtype);
}

class Widener {
 public:
  enum class Purpose : std::uint8_t { Measuring, StandingIn };

  Widener(const analysis::Facts& facts, DType half, Rounding rounding, Purpose purpose)
      : facts_(facts), half_(half), rounding_(rounding), purpose_(purpose) {}

  Widened copy(const ir::Model& source) && {
    model_.ir_version = source.ir_version;
    model_.imports = source.imports;
    model_.add_import(nullptr, "", ir::kOldestOpset);
    model_.value_names = source.value_names;
    if (purpose_ == Purpose::StandingIn) model_.declare(source.declared_ops());
    const ir::Graph& main = model_.new_graph(nullptr, nullptr);
    // Which ops are calls must be known before any node is made.
    std::vector<std::pair<const ir::Function*, ir::Function*>> functions;
    for (const ir::Function& each : source.functions()) {
      if (each.body)
        functions.emplace_back(&each, &model_.new_function(each.domain, each.name, each.overload));
    }
    for (const auto& [from, to] : functions) {
      to->imports = from->imports;
      to->kept = from->kept;
      to->body = &model_.new_graph(nullptr, to);
      copy_graph(*from->body, *to->body);
      for (const ir::Attribute& each : from->defaults)
        to->defaults.push_back(copy_attribute(each, nullptr, to));
    }
    copy_graph(source.main_graph(), main);
    return {std::move(model_), std::move(copies_)};
  }

 private:
  ir::Value& copy_value(const ir::Value& from, const ir::Graph& graph) {
    ir::Value& value = model_.new_value();
    value.graph = &graph;
    model_.set_name(value, from.name, graph);
    copies_[&from] = read_as_[&from] = &value;
    return value;
  }

  /// An ordinary node makes float32 of float32 already.
  void widen_value(const ir::Value& from, const ir::Graph& graph) {
    if (facts_.of(from).type.dtype != half_) return;
    Appender end(model_, graph);
    const ir::Value* wide = copies_.at(&from);
    if (!from.producer || from.producer->is_opaque() || from.producer->attribute("value")) {
      wide = copies_[&from] = end.cast(wide, DType::Float32);
    } else if (rounding_ == Rounding::ToHalf) {
      wide = end.cast(end.cast(wide, half_), DType::Float32);
    }
    read_as_[&from] = wide;
  }

  void copy_graph(const ir::Graph& from, const ir::Graph& to) {
    const bool is_main = &to == &model_.main_graph();
    model_.edit(to).kept = from.kept;
    for (const auto& [input, declaration] : from.inputs) {
      if (!input->graph) continue;
      model_.edit(to).inputs.push_back(
          {&copy_source(*input, to),
           is_main ? declaration : widened_declaration(declaration, half_)});
    }
    for (const ir::Value* value : from.initializers) {
      if (value->graph && !value->is_input) copy_source(*value, to);
    }
    for (const ir::Node& node : from) copy_node(node, to);
    for (std::size_t i = 0; i < from.results->inputs.size(); ++i) {
      const ir::Value* output = from.results->inputs[i];
      if (is_main && facts_.of(*output).type.kind != ir::Type::Kind::Tensor) continue;
      const bool keeps_type =
          is_main && purpose_ == Purpose::StandingIn && facts_.of(*output).type.dtype == half_;
      const ir::Value* result = read_as_.at(output);
      model_.add_input(*to.results, keeps_type ? Appender(model_, to).cast(result, half_) : result);
      const std::string& declaration = from.output_declarations[i];
      model_.edit(to).output_declarations.push_back(
          keeps_type ? declaration : widened_declaration(declaration, half_));
    }
  }

  /// An input or an initializer.
  const ir::Value& copy_source(const ir::Value& from, const ir::Graph& graph) {
    ir::Value& value = copy_value(from, graph);
    value.is_input = from.is_input;
    value.initializer = from.initializer;
    value.sparse_initializer = from.sparse_initializer;
    if (value.has_initializer()) model_.add_initializer(graph, value);
    widen_value(from, graph);
    return value;
  }

  void copy_node(const ir::Node& from, const ir::Graph& graph) {
    const ir::Op& op = *from.op;
    ir::Node& node = model_.new_node(model_.intern_op(op.domain, op.type, op.overload, op.opset));
    node.name = from.name;
    for (const ir::Value* input : from.inputs)
      node.inputs.push_back(input ? read_as_.at(input) : nullptr);
    for (const ir::Value* output : from.outputs) {
      ir::Value* value = output ? &copy_value(*output, graph) : nullptr;
      if (value) value->producer = &node;
      node.outputs.push_back(value);
    }
    model_.insert_after(*graph.results->previous, node);
    for (const ir::Attribute& each : from.attributes) {
      node.attributes.push_back(names_type(from, each, half_)
                                    ? ir::dtype_attribute(each.name, DType::Float32)
                                    : copy_attribute(each, &node, graph.function));
    }
    if (purpose_ == Purpose::Measuring && ops::has(from, ops::kRandom) && !from.attribute("seed")) {
      node.attributes.push_back(ir::make_attribute("seed", ir::AttributeType::Float,
                                                   std::vector{static_cast<float>(from.id)}));
    }
    for (const ir::Value* output : from.outputs) {
      if (output) widen_value(*output, graph);
    }
  }

  ir::Attribute copy_attribute(ir::Attribute attribute, const ir::Node* owner,
                               const ir::Function* function) {
    if (auto* graphs = std::get_if<std::vector<const ir::Graph*>>(&attribute.values)) {
      for (const ir::Graph*& graph : *graphs) {
        const ir::Graph& from = *std::exchange(graph, &model_.new_graph(owner, function));
        copy_graph(from, *graph);
      }
    }
    return attribute;
  }

  const analysis::Facts& facts_;
  DType half_;
  Rounding rounding_;
  Purpose purpose_;
  ir::Model model_;
  absl::flat_hash_map<const ir::Value*, const ir::Value*> copies_, read_as_;
};

}  // namespace

Widened widen(const ir::Model& source, const analysis::Facts& facts, Rounding rounding) {
  return Widener(facts, DType::Float16, rounding, Widener::Purpose::Measuring).copy(source);
}

std::optional<ir::Model> simulate_bfloat16(const ir::Model& source) {
  const analysis::Facts facts(source, analysis::Basis::Declarations);
  const auto is_bfloat16 = [&](const ir::Value* value) {
    return value && facts.of(*value).type.dtype == DType::BFloat16;
  };
  const auto is_tensor = [&](const ir::Value* value) {
    return facts.of(*value).type.kind == ir::Type::Kind::Tensor;
  };
  bool has_bfloat16 = false;
  source.for_each_node([&](const ir::Node& node) {
    has_bfloat16 = has_bfloat16 || std::ranges::any_of(node.inputs, is_bfloat16);
  });
  if (!has_bfloat16 || !std::ranges::all_of(source.main_graph().results->inputs, is_tensor))
    return std::nullopt;
  return Widener(facts, DType::BFloat16, Rounding::ToHalf, Widener::Purpose::StandingIn)
      .copy(source)
      .model;
}

}  // namespace regraft::verify
