#include "verify/regions/fragment.h"

#include <algorithm>
#include <map>
#include <set>

#include "graph/io/encode.h"
#include "graph/io/fields.h"

namespace regraft::verify {
namespace {

using analysis::RuntimeValue;
using ir::wire::Message;
using Slot = Trace::Slot;
namespace field = ir::field;

/// Inference may know nothing of a value, and the value does not show that it is an optional.
ir::Type type_of(const RuntimeValue& value, const ir::Type& inferred) {
  if (inferred.element && inferred.has_dtype()) return inferred;
  if (value.tensor) return ir::Type::tensor(value.tensor->dtype);
  if (value.kind != RuntimeValue::Kind::Sequence || value.items.empty()) return inferred;
  return {.kind = ir::Type::Kind::Sequence,
          .element = std::make_shared<ir::Type>(type_of(value.items[0], {}))};
}

void declare(Message& graph, int list, const std::string& name, const ir::Type& type) {
  const std::string body = type.has_dtype() ? ir::redeclare({}, type) : "";
  Message declaration(body);
  declaration.bytes(field::value_info::kName, name);
  graph.message(list, std::move(declaration));
}

class FragmentWriter {
 public:
  FragmentWriter(const Step& step, const Trace& trace, const SlotValues& values,
                 bool without_thresholds)
      : step_(step), trace_(trace), values_(values), without_thresholds_(without_thresholds) {
    for (const Trace::Instruction* instruction : step.instructions) {
      const Trace::Compute& node = *nodes_.emplace_back(&std::get<Trace::Compute>(*instruction));
      for (const Slot slot : node.captures) names_[slot] = Trace::capture_name(slot);
    }
    names_[Trace::kAbsent] = "";
  }

  Fragment write(std::span<const ir::Attribute> call) {
    Fragment fragment;
    Message graph;
    std::vector<std::pair<std::string, ir::Type>> inputs;
    for (const Slot slot : step_.reads) {
      const RuntimeValue& value = *values_[slot];
      const ir::Type type = type_of(value, trace_.slots[slot].type);
      if (value.kind == RuntimeValue::Kind::None && type.kind != ir::Type::Kind::Optional) {
        names_[slot] = "";  // The call leaves it out.
      } else if (type.kind == ir::Type::Kind::Sequence && value.items.empty()) {
        // The runtime takes no empty sequence as an input.
        const auto dtype = ir::dtype_attribute("dtype", type.element->dtype);
        add_node({.type = "SequenceEmpty", .outputs = {slot}, .attributes = {dtype}}, {}, graph);
      } else {
        inputs.emplace_back(name(slot), type);
        fragment.inputs.emplace_back(name(slot), value);
      }
    }
    for (const Trace::Compute* node : nodes_) add_node(*node, call, graph);
    graph.bytes(field::graph::kName, "region");
    for (const auto& [input, type] : inputs) declare(graph, field::graph::kInput, input, type);
    for (const Slot slot : step_.writes)
      declare(graph, field::graph::kOutput, name(slot), trace_.slots[slot].type);
    fragment.bytes = as_model(std::move(graph));
    return fragment;
  }

 private:
  const std::string& name(Slot slot) {
    return names_.try_emplace(slot, "v" + std::to_string(names_.size())).first->second;
  }

  void add_node(const Trace::Compute& node, std::span<const ir::Attribute> call, Message& graph) {
    Message message;
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      message.bytes(
          field::node::kInput,
          name(without_thresholds_ && node.threshold == i ? Trace::kAbsent : node.inputs[i]));
    for (const Slot slot : node.outputs) message.bytes(field::node::kOutput, name(slot));
    message.bytes(field::node::kOpType, node.type);
    for (const ir::Attribute& attribute : resolved(node.attributes, call))
      message.bytes(field::node::kAttribute, ir::encode_attribute(attribute));
    for (const std::string& attribute : node.graphs)
      message.bytes(field::node::kAttribute, attribute);
    message.text(field::node::kDomain, node.domain);
    message.text(field::node::kOverload, node.overload);
    graph.message(field::graph::kNode, std::move(message));
  }

  std::string as_model(Message graph) const {
    std::map<std::string, std::int64_t> imports;
    std::set<std::string_view> functions;
    for (const Trace::Compute* node : nodes_) {
      imports.insert(node->imports.begin(), node->imports.end());
      for (const auto& function : node->functions) functions.insert(*function);
    }
    Message model;
    model.integer(field::model::kIrVersion, nodes_[0]->ir_version);
    model.message(field::model::kGraph, std::move(graph));
    for (const auto& [domain, version] : imports) {
      if (version == 0) continue;
      Message import;
      import.text(field::opset::kDomain, domain);
      import.integer(field::opset::kVersion, version);
      model.message(field::model::kOpsetImport, std::move(import));
    }
    for (const std::string_view function : functions)
      model.bytes(field::model::kFunction, function);
    return std::move(model).flatten();
  }

  const Step& step_;
  const Trace& trace_;
  const SlotValues& values_;
  bool without_thresholds_;
  std::vector<const Trace::Compute*> nodes_;
  std::map<Slot, std::string> names_;
};

}  // namespace

Fragment fragment_of(const Step& step, const Trace& trace, const SlotValues& values,
                     std::span<const ir::Attribute> call, bool without_thresholds) {
  return FragmentWriter(step, trace, values, without_thresholds).write(call);
}

std::vector<ir::Attribute> resolved(std::span<const ir::Attribute> attributes,
                                    std::span<const ir::Attribute> call) {
  std::vector<ir::Attribute> all;
  for (const ir::Attribute& attribute : attributes) {
    const auto given =
        std::ranges::find(call, std::string_view(attribute.reference), &ir::Attribute::name);
    if (attribute.reference.empty()) {
      all.push_back(attribute);
    } else if (given != call.end()) {
      all.emplace_back(*given).name = attribute.name;
    }
  }
  return all;
}

}  // namespace regraft::verify
