#include "graph/execute/older_opset.h"

#include <absl/functional/function_ref.h>
#include <fmt/format.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <exception>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/io/encode.h"
#include "graph/io/fields.h"
#include "graph/io/load.h"
#include "graph/ir/type_proto.h"
#include "graph/ir/wire.h"
#include "graph/ops/conversion.h"
#include "graph/ops/inference.h"
#include "regraft/error.h"

namespace regraft::analysis {
namespace {

using ir::Node;
using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

constexpr const char* kDomain = "regraft.definition";

bool has_opset_ahead(std::string_view model) try {
  bool is_ahead = false;
  ir::wire::for_each_field(model, [&](const ir::wire::Field& field) {
    onnx::OperatorSetIdProto import;
    if (field.number == ir::field::model::kOpsetImport && ir::wire::parse(field.bytes(), import))
      is_ahead |=
          ir::canonical_domain(import.domain()).empty() && is_ahead_of_runtime(import.version());
  });
  return is_ahead;
} catch (const ir::wire::Malformed&) {
  return false;  // The runtime refuses it in its own words.
}

bool fits_schema(const Node& node, ir::Schema schema, const Facts& facts) {
  ir::Op op = *node.op;
  op.schema = schema;
  Node older = node;
  older.op = &op;
  std::vector<ir::KnownInput> inputs;
  for (const ir::Value* input : node.inputs)
    inputs.push_back({input ? &facts.of(*input).type : nullptr});
  std::vector<ir::Type> outputs;
  for (const ir::Value* output : node.outputs)
    outputs.push_back(output ? facts.of(*output).type : ir::Type());
  return ir::check_node(older, inputs, outputs).empty();
}

/// Whether the node, just as it is written, computes the same at `opset`.
bool is_same_at(std::int64_t opset, const Node& node, Facts& facts) {
  if (node.op->opcode == 0) return true;
  const std::optional<ir::Schema> schema = ir::Schema::find("", node.op->type, opset);
  if (!schema || schema == node.op->schema) return schema.has_value();
  if (node.depends_on_caller() && !std::empty(ops::info_of(*node.op).modes)) return false;
  ops::Conversion conversion{{node, facts}, opset};
  ops::check_limits(conversion);
  return conversion.refusal.empty() &&
         !ops::crosses({node, facts}, opset, ops::OpsetChange::Kind::Meaning) &&
         fits_schema(node, *schema, facts);
}

bool has_definition(const Node& node) {
  const onnx::OpSchema& schema = node.op->schema->native();
  return !node.depends_on_caller() && (ops::info_of(node).definition || schema.HasFunction() ||
                                       schema.HasContextDependentFunction());
}

std::int64_t choose_opset(const ir::Model& model, Facts& facts) {
  std::int64_t opset = kNewestCompleteOpset;
  model.for_each_node([&](const Node& node) {
    while (opset < kNewestRuntimeOpset && !is_same_at(opset, node, facts) && !has_definition(node))
      ++opset;
  });
  return opset;
}

/// ONNX's own body for the node. It has no nodes if ONNX needs to know more of the inputs.
onnx::FunctionProto standard_body(const Node& node, const onnx::NodeProto& call,
                                  const Facts& facts) try {
  const onnx::OpSchema& schema = node.op->schema->native();
  if (const onnx::FunctionProto* fixed = schema.GetFunction()) return *fixed;
  std::vector<onnx::TypeProto> types(node.inputs.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (node.inputs[i] && facts.of(*node.inputs[i]).type.has_dtype())
      to_proto(facts.of(*node.inputs[i]).type, [](ir::Dim) { return std::string(); }, types[i]);
  }
  onnx::FunctionProto function;
  const onnx::FunctionBodyBuildContextImpl context(call, types);
  return schema.BuildContextDependentFunction(context, function) ? function : onnx::FunctionProto();
} catch (const std::exception&) {
  return {};
}

/// Puts the call's attributes in the place of references, and leaves out the inputs that it lacks.
void specialize(NodeProtos& nodes, const Node& call, const std::set<std::string>& absent) {
  for (onnx::NodeProto& node : nodes) {
    for (std::string& input : *node.mutable_input()) {
      if (absent.contains(input)) input.clear();
    }
    for (onnx::AttributeProto& attribute : std::exchange(*node.mutable_attribute(), {})) {
      if (attribute.has_g()) specialize(*attribute.mutable_g()->mutable_node(), call, absent);
      if (const std::string& name = attribute.ref_attr_name(); !name.empty()) {
        std::optional<ir::Attribute> value =
            call.attribute(name) ? *call.attribute(name) : call.op->schema->default_attribute(name);
        if (!value) continue;
        value->name = attribute.name();
        ir::wire::parse(ir::encode_attribute(*value), attribute);
      }
      *node.add_attribute() = std::move(attribute);
    }
  }
}

/// For this one node: it has no attributes, and only the inputs and outputs that the node has.
onnx::FunctionProto function_for(const Node& node, Facts& facts) {
  const ir::Schema& schema = *node.op->schema;
  const auto definition = ops::info_of(node).definition;
  onnx::FunctionProto function;
  onnx::NodeProto call;
  if (const std::string text = definition ? definition({node, facts}) : ""; !text.empty()) {
    if (!onnx::OnnxParser::Parse(*function.mutable_node(), ("{" + text + "}").c_str()).IsOK())
      function.clear_node();
  } else if (has_definition(node) && ir::wire::parse(ir::encode_anonymous_node(node), call)) {
    *function.mutable_node() = standard_body(node, call, facts).node();
  }
  if (function.node_size() == 0 || node.inputs.size() > schema.max_inputs() ||
      node.outputs.size() > schema.max_outputs()) {
    throw RuntimeError(
        fmt::format("Could not find an implementation for {}({})", node.op->type, schema.since()));
  }
  std::set<std::string> absent;
  for (std::size_t i = 0; i < schema.declared_inputs(); ++i) {
    const std::string name(schema.input(i).name);
    if (node.input(i)) {
      function.add_input(name);
    } else {
      absent.insert(name);
    }
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i]) function.add_output(std::string(schema.output(i).name));
  }
  specialize(*function.mutable_node(), node, absent);
  return function;
}

class Converter {
 public:
  explicit Converter(std::int64_t opset) : opset_(opset) {}

  /// Makes calls of the nodes that cannot stay, and returns their functions as a model's fields.
  std::string convert(ir::Model& model, Facts& facts,
                      absl::FunctionRef<bool(const Node&)> can_stay) {
    std::vector<std::pair<const Node*, onnx::FunctionProto>> calls;
    model.for_each_node([&](const Node& node) {
      if (!can_stay(node)) calls.emplace_back(&node, function_for(node, facts));
    });
    std::string functions;
    for (auto& [node, function] : calls) {
      function.set_domain(kDomain);
      function.set_name(fmt::format("{}_{}", node->op->type, ++count_));
      function.add_opset_import()->set_version(node->op->opset);
      functions += encode(function);
      model.add_import(nullptr, kDomain, 1);
      model.add_import(node->graph->function, kDomain, 1);
      Node& call = model.edit(*node);
      call.op = &model.intern_op(kDomain, function.name(), "", 1);
      call.attributes.clear();
      for (ir::Values* values : {&call.inputs, &call.outputs})
        values->erase(std::ranges::remove(*values, nullptr).begin(), values->end());
    }
    model.set_opset(opset_);
    return functions;
  }

 private:
  /// With those that it needs in turn: ONNX writes some new ops in terms of others.
  std::string encode(const onnx::FunctionProto& function) {
    onnx::ModelProto holder;
    holder.set_ir_version(onnx::IR_VERSION);
    *holder.mutable_opset_import() = function.opset_import();
    holder.mutable_graph()->set_name(function.name());
    *holder.add_functions() = function;
    ir::Model model = ir::load_model_bytes(holder.SerializeAsString());
    Facts facts(model, Basis::Inference);
    const std::string others = convert(model, facts, [&](const Node& node) {
      return node.op->opcode == 0 || ir::Schema::find("", node.op->type, opset_).has_value();
    });
    ir::wire::Message fields;
    fields.bytes(ir::field::model::kFunction, ir::encode_function(model.functions().front()));
    return others + std::move(fields).flatten();
  }

  std::int64_t opset_;
  int count_ = 0;
};

}  // namespace

bool is_ahead_of_runtime(std::int64_t opset) {
  return opset > kNewestRuntimeOpset && opset <= ir::Schema::newest_opset("");
}

std::optional<ir::Model> at_older_opset(const EncodedModel& encoded) try {
  bool is_ahead = has_opset_ahead(encoded.bytes);
  if (!encoded.file.empty())
    File::open(encoded.file)->map([&](std::string_view bytes) {
      is_ahead = has_opset_ahead(bytes);
    });
  if (!is_ahead) return std::nullopt;

  ir::Model model =
      encoded.file.empty() ? ir::load_model_bytes(encoded.bytes) : ir::load_model(encoded.file);
  {
    Facts facts(model, Basis::Inference);
    const std::int64_t opset = choose_opset(model, facts);
    model.kept += Converter(opset).convert(
        model, facts, [&](const Node& node) { return is_same_at(opset, node, facts); });
  }
  return model;
} catch (const Error& error) {
  throw RuntimeError(error.diagnostics().front().message);
}

}  // namespace regraft::analysis
