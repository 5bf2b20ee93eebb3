#include "verify/rules/sketch.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/io/decode.h"
#include "graph/io/encode.h"
#include "graph/io/fields.h"
#include "graph/io/text_format.h"
#include "graph/ir/versions.h"
#include "regraft/error.h"

namespace regraft::verify {
namespace {

using ir::wire::Message;
namespace field = ir::field;

constexpr std::string_view kName = "example";

/// The name comes first on the wire, and a declaration is the rest.
std::string named(std::string_view name, std::string_view declaration) {
  Message message(declaration);
  message.bytes(field::value_info::kName, name);
  return std::move(message).flatten();
}

std::string declare(const Sketch::Input& input) {
  ir::Shape shape;
  for (const Sketch::Size& size : input.shape)
    shape.push_back(size.symbol.empty() ? size.value : ir::Dim::symbol(std::ssize(shape)));
  return ir::redeclare({}, ir::Type::tensor(input.dtype, shape),
                       [&](ir::Dim dim) { return input.shape[dim.id()].symbol; });
}

Message encode(const Sketch::Node& node) {
  Message message;
  for (const std::string& name : node.inputs) message.bytes(field::node::kInput, name);
  for (const std::string& name : node.outputs) message.bytes(field::node::kOutput, name);
  message.bytes(field::node::kOpType, node.op.type);
  for (const ir::Attribute& attribute : node.attributes)
    message.bytes(field::node::kAttribute, ir::encode_attribute(attribute));
  message.text(field::node::kDomain, node.op.domain);
  return message;
}

std::string encode(const Sketch& sketch) {
  std::map<std::string, std::string> declared;
  for (const Sketch::Input& result : sketch.opaque_results) {
    declared[result.name] =
        ir::redeclare({}, ir::Type::tensor(result.dtype, ir::Shape(result.shape.size())));
  }
  Message graph;
  for (const Sketch::Node& node : sketch.nodes) graph.message(field::graph::kNode, encode(node));
  graph.bytes(field::graph::kName, kName);
  for (const Sketch::Input& input : sketch.inputs) {
    if (!input.constant) continue;
    ir::Tensor tensor = *input.constant;
    tensor.name = input.name;
    tensor.kept.clear();
    graph.bytes(field::graph::kInitializer, ir::encode_tensor(tensor));
  }
  for (const Sketch::Input& input : sketch.inputs) {
    if (!input.constant) graph.bytes(field::graph::kInput, named(input.name, declare(input)));
  }
  for (const std::string& name : sketch.outputs) {
    const auto entry = declared.extract(name);
    graph.bytes(field::graph::kOutput, named(name, entry ? entry.mapped() : ""));
  }
  for (const auto& [name, declaration] : declared)
    graph.bytes(field::graph::kValueInfo, named(name, declaration));

  std::int64_t ir_version = 10;
  if (const auto own = sketch.imports.find(""); own != sketch.imports.end())
    ir_version = std::max(ir_version, ir::ir_version_for_opset(own->second));
  Message model;
  model.integer(field::model::kIrVersion, ir_version);
  model.message(field::model::kGraph, std::move(graph));
  for (const auto& [domain, version] : sketch.imports) {
    Message import;
    import.text(field::opset::kDomain, domain);
    import.integer(field::opset::kVersion, version);
    model.message(field::model::kOpsetImport, std::move(import));
  }
  return std::move(model).flatten();
}

std::optional<Sketch::Input> as_input(const ir::Value& value, analysis::Facts& facts) {
  const analysis::Fact& fact = facts.of(value);
  if (ir::TensorRef constant = fact.tensor())
    return Sketch::Input::of(value.name, std::move(constant));
  if (fact.type.kind != ir::Type::Kind::Tensor || !fact.type.shape) return std::nullopt;
  Sketch::Input input{value.name, fact.type.dtype};
  for (const ir::Dim dim : *fact.type.shape) {
    constexpr std::int64_t kOpenSize = 2;
    input.shape.push_back(dim.is_constant() ? Sketch::Size{dim.value()}
                                            : Sketch::Size{kOpenSize, facts.dims().name_of(dim)});
  }
  return input;
}

}  // namespace

Sketch::Input Sketch::Input::of(std::string name, ir::TensorRef constant) {
  Input input{std::move(name), constant->dtype, {}, constant};
  for (const std::int64_t size : constant->dims) input.shape.push_back({size});
  return input;
}

std::vector<std::int64_t> Sketch::Input::dims() const {
  std::vector<std::int64_t> sizes;
  for (const Size& size : shape) sizes.push_back(size.value);
  return sizes;
}

std::optional<Sketch> Sketch::cut_out(std::span<const ir::Node* const> nodes,
                                      std::vector<std::string> outputs, const ir::Model& model,
                                      analysis::Facts& facts) {
  Sketch sketch{.imports = {{"", model.opset("")}},
                .outputs = std::move(outputs),
                .declared_ops = model.declared_ops()};
  std::set<const ir::Value*> defined;
  for (const ir::Node* node : nodes) {
    if (node->has_subgraphs() || node->op->function) return std::nullopt;
    sketch.imports[node->op->domain] = node->op->opset;
    Node copy{{node->op->domain, node->op->type}, {}, {}, node->attributes};
    for (const ir::Value* value : node->inputs) {
      copy.inputs.push_back(value ? value->name : "");
      if (!value || !defined.insert(value).second) continue;
      std::optional<Input> input = as_input(*value, facts);
      if (!input) return std::nullopt;
      sketch.inputs.push_back(std::move(*input));
    }
    for (const ir::Value* value : node->outputs) {
      copy.outputs.push_back(value ? value->name : "");
      defined.insert(value);
      const bool is_inferred = !node->is_opaque() || sketch.meaning_of(copy.op);
      if (auto result = value && !is_inferred ? as_input(*value, facts) : std::nullopt)
        sketch.opaque_results.push_back(std::move(*result));
    }
    sketch.nodes.push_back(std::move(copy));
  }
  return sketch;
}

Sketch::Input* Sketch::input_named(std::string_view name) {
  const auto found = std::ranges::find(inputs, name, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

const Sketch::Input* Sketch::input_named(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

const ir::DeclaredOp* Sketch::meaning_of(const matcher::OpName& op) const {
  if (!declared_ops) return nullptr;
  const auto found = declared_ops->find({op.domain, op.type});
  return found != declared_ops->end() && found->second->has_meaning ? found->second.get() : nullptr;
}

std::optional<ir::Schema> Sketch::schema_of(const matcher::OpName& op) const {
  if (const ir::DeclaredOp* declared = meaning_of(op)) return declared->schema();
  const auto own = imports.find("");
  if (!op.domain.empty() || own == imports.end()) return std::nullopt;
  return ir::Schema::find("", op.type, own->second);
}

std::string Sketch::fresh_name() const {
  for (std::size_t number = inputs.size() + nodes.size();; ++number) {
    std::string name = "v" + std::to_string(number);
    const auto makes = [&](const Node& node) { return std::ranges::count(node.outputs, name) > 0; };
    if (!input_named(name) && std::ranges::none_of(nodes, makes)) return name;
  }
}

SymbolSizes Sketch::symbols() const {
  SymbolSizes sizes;
  for (const Input& input : inputs) {
    for (const auto& [value, symbol] : input.shape) {
      if (!symbol.empty() && !input.constant) sizes.emplace(symbol, value);
    }
  }
  return sizes;
}

Sketch Sketch::pinned(SymbolSizes sizes) const {
  sizes.merge(symbols());
  Sketch copy = *this;
  for (Input& input : copy.inputs) {
    for (Size& size : input.shape)
      size = {size.symbol.empty() || input.constant ? size.value : sizes[size.symbol]};
  }
  return copy;
}

void Sketch::prune() {
  std::set<std::string> needed(outputs.begin(), outputs.end());
  const auto is_needed = [&](const std::string& name) {
    return !name.empty() && needed.contains(name);
  };
  for (auto node = nodes.end(); node != nodes.begin();) {
    if (std::ranges::any_of((--node)->outputs, is_needed)) {
      needed.insert(node->inputs.begin(), node->inputs.end());
    } else {
      node = nodes.erase(node);
    }
  }
  for (std::vector<Input>* values : {&inputs, &opaque_results})
    std::erase_if(*values, [&](const Input& value) { return !is_needed(value.name); });
}

ir::Model Sketch::draft() const {
  ir::Model model = ir::decode_model(encode(*this), kName);
  model.declare(declared_ops);
  return model;
}

std::optional<ir::Model> Sketch::build() const try {
  ir::Model model = draft();
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  const ir::Graph& graph = model.main_graph();
  for (const ir::Node& node : graph) {
    if (!facts.contradiction(node).empty()) return std::nullopt;
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    ir::Type type = facts.of(*graph.results->inputs[i]).type;
    if (type.kind != ir::Type::Kind::Tensor || !type.shape) return std::nullopt;
    model.edit(graph).output_declarations[i] = facts.declaration(type);
  }
  return model;
} catch (const Error&) {
  return std::nullopt;
}

std::string Sketch::encoded() const { return encode(*this); }

std::string Sketch::text() const try {
  const std::optional<ir::Model> model = build();
  return model ? ir::print_text_model(ir::encode_model(*model), kName).text : "";
} catch (const Error&) {
  return {};
}

std::optional<Inferred> infer(const Sketch& sketch) try {
  const ir::Model model = sketch.pinned().draft();
  const analysis::Facts facts(model, analysis::Basis::Declarations);
  Inferred inferred;
  const auto add = [&](const ir::Value* value) {
    if (!value || inferred.tensors.contains(value->name)) return;
    const ir::Type& type = facts.of(*value).type;
    if (type.kind != ir::Type::Kind::Tensor || !type.shape) return;
    Inferred::Tensor& tensor = inferred.tensors[value->name] = {type.dtype};
    double size = 1;
    for (const ir::Dim dim : *type.shape) {
      tensor.shape.push_back(dim.is_constant() ? dim.value() : -1);
      size *= std::max(static_cast<double>(tensor.shape.back()), 1.0);
    }
    inferred.size += size;
  };
  for (std::size_t index = 0; const ir::Node& node : model.main_graph()) {
    std::ranges::for_each(node.inputs, add);
    std::ranges::for_each(node.outputs, add);
    if (!inferred.invalid_node && !facts.contradiction(node).empty()) inferred.invalid_node = index;
    ++index;
  }
  return inferred;
} catch (const Error&) {
  return std::nullopt;
}

ir::TensorRef recast(const ir::Tensor& tensor, ir::DType dtype, std::vector<std::int64_t> dims) {
  const std::optional<std::int64_t> count = ir::element_count(dims);
  if (!count || !ir::Elements::readable(tensor.dtype)) return nullptr;
  const ir::Elements elements(tensor);
  std::vector<ir::Number> numbers(*count);
  for (std::int64_t i = 0; i < *count && elements.size() > 0; ++i) {
    numbers[i] = elements[i % elements.size()];
    if (auto* real = std::get_if<double>(&numbers[i]); real && !ir::is_float(dtype))
      *real = std::trunc(*real);
  }
  return ir::make_tensor(dtype, std::move(dims), numbers);
}

}  // namespace regraft::verify
