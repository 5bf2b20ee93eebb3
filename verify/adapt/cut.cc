// From some nodes of a specimen to a part, and from a part to a specimen of its own.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "graph/io/encode.h"
#include "graph/io/fields.h"
#include "graph/ir/versions.h"
#include "verify/adapt/specimen.h"

namespace regraft::adapt {
namespace {

using verify::Sketch;

/// Drafting copies every constant, so the real ones are put in afterwards.
ir::Model draft_of(const Part& part) {
  Sketch light = part.sketch;
  for (Sketch::Input& input : light.inputs) {
    if (input.constant) input.constant = ir::make_tensor(input.dtype, {0}, Bytes());
  }
  ir::Model model = light.draft();
  for (const ir::Value* value : model.main_graph().initializers)
    model.edit(*value).initializer = part.sketch.input_named(value->name)->constant;
  model.ir_version = std::max(part.ir_version, ir::kDefaultsSince);
  for (int number = 0; const ir::Node& node : model.main_graph())
    model.edit(node).name = fmt::format("n{}", number++);
  return model;
}

void declare(const ir::Value& value, const std::string& body, bool has_value_info,
             ir::Model& model) {
  const ir::Graph& graph = model.main_graph();
  const auto place = std::ranges::find(graph.results->inputs, &value);
  if (place != graph.results->inputs.end()) {
    model.edit(graph).output_declarations[place - graph.results->inputs.begin()] = body;
  } else if (has_value_info) {
    model.set_value_info(value, body);
  }
}

/// False if a node contradicts its op.
bool declare_results(const Part& part, ir::Model& model) {
  for (const ir::Node& node : model.main_graph()) {
    for (const ir::Value* output : node.outputs) {
      if (output && node.is_opaque() && part.declarations.contains(output->name))
        declare(*output, part.declarations.at(output->name), /*has_value_info=*/true, model);
    }
  }
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  for (const ir::Node& node : model.main_graph()) {
    if (!facts.contradiction(node).empty()) return false;
    for (const ir::Value* output : node.outputs) {
      if (!output) continue;
      const ir::Type& type = facts.of(*output).type;
      const auto known = part.declarations.find(output->name);
      declare(
          *output,
          type.shape || known == part.declarations.end() ? facts.declaration(type) : known->second,
          part.has_value_info, model);
    }
  }
  return true;
}

}  // namespace

class Specimen::Cutter {
 public:
  explicit Cutter(Specimen& specimen) : specimen_(specimen), facts_(specimen.facts_) {
    const ir::Model& model = specimen.model_;
    part_.sketch.imports[""] = model.opset("");
    part_.sketch.declared_ops = model.declared_ops();
    part_.ir_version = model.ir_version;
    part_.has_value_info =
        std::ranges::any_of(model.main_graph().value_infos,
                            [](const auto& each) { return each.value && each.value->graph; });
  }

  /// Adds `nodes`, which share nothing with earlier ones. Only those in `chosen` give outputs.
  bool add(const Nodes& nodes, const Nodes& chosen) {
    names_.clear();
    const std::set<const ir::Node*> inside(chosen.begin(), chosen.end());
    for (const ir::Node* node : nodes) {
      bool has_inputs = !node->op->function;
      ir::for_each_dependency(*node, [&](const ir::Value& value) {
        has_inputs = has_inputs && (names_.contains(&value) || add_input(value));
      });
      if (!has_inputs) return false;
      if (inside.contains(node)) part_.chosen.push_back(part_.sketch.nodes.size());
      add_node(*node);
    }
    const std::size_t earlier = part_.sketch.outputs.size();
    for (const ir::Node* node : chosen) {
      for (const ir::Value* output : node->outputs) {
        if (output && specimen_.fits_a_file(*output) && is_read_outside(*output, inside))
          part_.sketch.outputs.push_back(name_of(*output));
      }
    }
    return part_.sketch.outputs.size() > earlier;
  }

  Part finish() && { return std::move(part_); }

 private:
  static bool is_read_outside(const ir::Value& value, const std::set<const ir::Node*>& inside) {
    return value.producer->is_unused() || std::ranges::any_of(value.uses, [&](const ir::Use& use) {
             return !inside.contains(ir::enclosing_node(*use.node, *value.graph));
           });
  }

  const std::string& name_of(const ir::Value& value) {
    const auto [entry, is_new] = names_.try_emplace(&value);
    if (is_new) entry->second = fmt::format("v{}", name_count_++);
    return entry->second;
  }

  bool add_input(const ir::Value& value) {
    const analysis::Fact& fact = facts_.of(value);
    if (fact.constant) {
      ir::Tensor inside = *fact.constant;
      inside.external = false;
      part_.sketch.inputs.push_back(
          Sketch::Input::of(name_of(value), std::make_shared<ir::Tensor>(std::move(inside))));
      return true;
    }
    const ir::TensorRef tensor = specimen_.contents_of(value);
    if (!tensor) return false;
    Sketch::Input input{name_of(value), tensor->dtype};
    const bool has_shape = fact.type.shape && fact.type.shape->size() == tensor->dims.size();
    for (std::size_t axis = 0; axis < tensor->dims.size(); ++axis) {
      const ir::Dim dim = has_shape ? (*fact.type.shape)[axis] : ir::Dim();
      input.shape.push_back(
          {tensor->dims[axis], dim.is_constant() ? "" : symbol_for(dim, tensor->dims[axis])});
    }
    part_.feeds[input.name] = tensor;
    part_.sketch.inputs.push_back(std::move(input));
    return true;
  }

  /// A plain name. One such as `min(512, seq)` is taken for the input's dimension that it equals.
  std::string symbol_for(ir::Dim dim, std::int64_t size) {
    std::string text = dim.is_symbol() ? facts_.dims().name_of(dim) : "";
    if (!text.empty() && specimen_.input_dims_.contains(dim)) return text;
    for (const ir::Dim given : specimen_.input_dims_) {
      const auto found = specimen_.sizes_.find(given);
      std::string name = given.is_symbol() ? facts_.dims().name_of(given) : "";
      if (!name.empty() && text.find(name) != std::string::npos &&
          found != specimen_.sizes_.end() && found->second == size)
        return name;
    }
    const ir::Dim key = dim.is_symbol() ? dim : ir::Dim(std::ssize(symbols_));
    return symbols_.emplace(key, fmt::format("size{}", symbols_.size())).first->second;
  }

  void add_node(const ir::Node& node) {
    part_.sketch.imports[node.op->domain] = node.op->opset;
    Sketch::Node copy{{node.op->domain, node.op->type}};
    for (const ir::Value* input : node.inputs) copy.inputs.push_back(input ? name_of(*input) : "");
    for (const ir::Attribute& attribute : node.attributes) {
      const bool has_graphs = !attribute.all<const ir::Graph*>().empty();
      copy.attributes.push_back(has_graphs ? with_graphs_encoded(attribute) : attribute);
    }
    ir::for_each_subgraph(node, [&](const ir::Graph& graph) {
      ir::for_each_node(graph, [&](const ir::Node& inner) {
        part_.sketch.imports[inner.op->domain] = inner.op->opset;
      });
    });
    for (const ir::Value* output : node.outputs) {
      copy.outputs.push_back(output ? name_of(*output) : "");
      if (output && facts_.of(*output).type.kind != ir::Type::Kind::Unknown)
        part_.declarations[name_of(*output)] = facts_.declaration(facts_.of(*output).type);
    }
    part_.sketch.nodes.push_back(std::move(copy));
  }

  /// A part owns no graph, so it carries them along as bytes.
  ir::Attribute with_graphs_encoded(const ir::Attribute& attribute) {
    namespace field = ir::field::attribute;
    const std::string encoded =
        ir::encode_attribute(attribute, [&](const ir::Value& value) { return name_of(value); });
    std::string graphs;
    ir::wire::for_each_field(encoded, [&](const ir::wire::Field& each) {
      if (each.number == field::kGraph || each.number == field::kGraphs) graphs += each.whole;
    });
    ir::Attribute copy{.name = attribute.name, .type = attribute.type};
    copy.kept = std::move(graphs);
    return copy;
  }

  Specimen& specimen_;
  analysis::Facts& facts_;
  Part part_;
  std::map<const ir::Value*, std::string> names_;
  std::size_t name_count_ = 0;
  std::map<ir::Dim, std::string> symbols_;
};

std::optional<Part> Specimen::cut(const Nodes& nodes, Cut how) {
  fetch_inputs_of(nodes);
  Cutter cutter(*this);
  const auto add_alone = [&](const ir::Node* node) {
    return cutter.add(with_carried({node}), {node});
  };
  const bool is_whole = how == Cut::Apart
                            ? std::ranges::all_of(nodes, add_alone)
                            : cutter.add(how == Cut::Bare ? nodes : with_carried(nodes), nodes);
  return is_whole ? std::optional(std::move(cutter).finish()) : std::nullopt;
}

std::optional<Example> Specimen::of(const Part& part, verify::Context& context) try {
  ir::Model model = draft_of(part);
  if (!declare_results(part, model)) return std::nullopt;
  Tensors feeds;
  for (const ir::Value* input : fed_inputs(model)) feeds.push_back(part.feeds.at(input->name));
  Example example{std::make_shared<Specimen>(std::move(model), std::move(feeds), context)};
  Nodes outer;
  for (const ir::Node& node : example.specimen->model().main_graph()) outer.push_back(&node);
  for (const std::size_t place : part.chosen) example.nodes.push_back(outer[place]);
  return example;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace regraft::adapt
