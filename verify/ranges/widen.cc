#include "verify/ranges/widen.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/ops/op_info.h"
#include "graph/ops/operands.h"
#include "verify/ranges/appender.h"

namespace regraft::verify {
namespace {

using ir::DType;

ir::Type widened(ir::Type type) {
  if (type.dtype == DType::Float16) type.dtype = DType::Float32;
  if (type.element) type.element = std::make_shared<ir::Type>(widened(*type.element));
  return type;
}

std::string widened_declaration(const std::string& declaration) {
  const ir::Type type = ir::declared_type(declaration, [](std::string_view) { return ir::Dim(); });
  if (widened(type) == type) return declaration;
  return ir::redeclare(declaration, widened(type), [](ir::Dim) { return std::string(); });
}

bool names_float16(const ir::Node& node, const ir::Attribute& attribute) {
  const ops::Operand* operand = ops::common_operand(attribute.name);
  return !node.is_opaque() && operand && operand->roles.has_any(ops::kDType) &&
         attribute.single<std::int64_t>() == static_cast<std::int64_t>(DType::Float16);
}

class Widener {
 public:
  Widener(const analysis::Facts& facts, Rounding rounding) : facts_(facts), rounding_(rounding) {}

  Widened copy(const ir::Model& source) && {
    model_.ir_version = source.ir_version;
    model_.imports = source.imports;
    model_.add_import(nullptr, "", ir::kOldestOpset);
    model_.value_names = source.value_names;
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
    if (facts_.of(from).type.dtype != DType::Float16) return;
    Appender end(model_, graph);
    const ir::Value* wide = copies_.at(&from);
    if (!from.producer || from.producer->is_opaque() || from.producer->attribute("value")) {
      wide = copies_[&from] = end.cast(wide, DType::Float32);
    } else if (rounding_ == Rounding::ToFloat16) {
      wide = end.cast(end.cast(wide, DType::Float16), DType::Float32);
    }
    read_as_[&from] = wide;
  }

  void copy_graph(const ir::Graph& from, const ir::Graph& to) {
    const bool is_main = &to == &model_.main_graph();
    model_.edit(to).kept = from.kept;
    for (const auto& [input, declaration] : from.inputs) {
      if (!input->graph) continue;
      model_.edit(to).inputs.push_back(
          {&copy_source(*input, to), is_main ? declaration : widened_declaration(declaration)});
    }
    for (const ir::Value* value : from.initializers) {
      if (value->graph && !value->is_input) copy_source(*value, to);
    }
    for (const ir::Node& node : from) copy_node(node, to);
    for (std::size_t i = 0; i < from.results->inputs.size(); ++i) {
      const ir::Value* output = from.results->inputs[i];
      if (is_main && facts_.of(*output).type.kind != ir::Type::Kind::Tensor) continue;
      model_.add_input(*to.results, read_as_.at(output));
      model_.edit(to).output_declarations.push_back(
          widened_declaration(from.output_declarations[i]));
    }
  }

  /// An input or an initializer.
  const ir::Value& copy_source(const ir::Value& from, const ir::Graph& graph) {
    ir::Value& value = copy_value(from, graph);
    value.is_input = from.is_input;
    value.initializer = from.initializer;
    value.sparse_initializer = from.sparse_initializer;
    if (value.initializer || value.sparse_initializer) model_.add_initializer(graph, value);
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
      node.attributes.push_back(
          names_float16(from, each)
              ? Appender::integer(each.name, static_cast<std::int64_t>(DType::Float32))
              : copy_attribute(each, &node, graph.function));
    }
    if (ops::has(from, ops::kRandom) && !from.attribute("seed")) {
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
  Rounding rounding_;
  ir::Model model_;
  absl::flat_hash_map<const ir::Value*, const ir::Value*> copies_, read_as_;
};

}  // namespace

Widened widen(const ir::Model& source, const analysis::Facts& facts, Rounding rounding) {
  return Widener(facts, rounding).copy(source);
}

}  // namespace regraft::verify
