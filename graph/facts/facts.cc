#include "graph/facts/facts.h"

#include <absl/memory/memory.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/ops/inference.h"
#include "graph/ops/transfer.h"

namespace regraft::analysis {
namespace {

using ir::Type;

/// The tensors of a sequence may differ in size, so one symbol cannot stand for them all.
Type without_symbols(Type type) {
  if (type.element) type.element = std::make_shared<Type>(without_symbols(*type.element));
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) dim = dim.is_constant() ? dim : Dim();
  return type;
}

Type without_sizes(Type type) {
  if (type.element) type.element = std::make_shared<Type>(without_sizes(*type.element));
  if (type.shape) std::ranges::fill(*type.shape, Dim());
  return type;
}

/// Keeps, of two forms of each size, the one that proves more.
void merge(std::span<Dim> newer, std::span<const Dim> older, const Dims& dims) {
  if (newer.size() != older.size()) return;
  const auto strength = [&](Dim dim) {
    return (dim.is_known() ? 1 : 0) + (dims.is_from_inputs(dim) ? 1 : 0) +
           (dim.is_constant() ? 1 : 0);
  };
  for (std::size_t i = 0; i < newer.size(); ++i) {
    if (newer[i] != older[i] && strength(older[i]) > strength(newer[i])) newer[i] = older[i];
  }
}

void merge(Fact& newer, const Fact& older, const Dims& dims) {
  if (newer.type.kind == Type::Kind::Unknown) newer.type = older.type;
  if (newer.type.kind != older.type.kind) return;
  if (newer.type.dtype == ir::DType::Unknown) newer.type.dtype = older.type.dtype;
  if (!newer.type.shape) newer.type.shape = older.type.shape;
  if (older.type.shape) merge(*newer.type.shape, *older.type.shape, dims);
  if (!newer.contents) newer.contents = older.contents;
  if (older.contents) merge(*newer.contents, *older.contents, dims);
}

Fact of_initializer(const ir::Value& value) {
  if (value.initializer) return Fact::of(value.initializer);
  const ir::SparseTensor& sparse = *value.sparse_initializer;
  return {.type = Type::tensor(sparse.values->dtype,
                               ir::Shape(sparse.dims.begin(), sparse.dims.end()))};
}

/// A node's inputs, as ONNX's inference takes them.
class KnownInputs {
 public:
  KnownInputs(const ir::Node& node, const Facts& facts) {
    for (const ir::Value* input : node.inputs) {
      ir::KnownInput& known = inputs_.emplace_back();
      if (!input) continue;
      // An op's inference reads shapes, axes and scales; a big tensor is none of them.
      constexpr std::int64_t kMostElements = 1 << 16;
      const ir::TensorRef& tensor = tensors_.emplace_back(facts.of(*input).tensor());
      known = {&facts.of(*input).type,
               tensor && tensor->size() <= kMostElements ? tensor.get() : nullptr};
    }
  }

  std::span<const ir::KnownInput> all() const { return inputs_; }

 private:
  absl::InlinedVector<ir::KnownInput, 4> inputs_;
  absl::InlinedVector<ir::TensorRef, 4> tensors_;
};

}  // namespace

Facts::Facts(const ir::Model& model, Basis basis) : Facts(model, basis, nullptr) {}

Facts::Facts(const ir::Model& model, Basis basis, const Facts* earlier)
    : model_(model), basis_(basis) {
  if (earlier) {
    absl::flat_hash_map<Dim, Dim> axes;
    for (const ir::Declaration& input : model.main_graph().inputs) {
      const std::optional<ir::Shape>& ours = input_type(input).shape;
      const std::optional<ir::Shape>& theirs = earlier->of(*input.value).type.shape;
      for (std::size_t i = 0; ours && theirs && i < std::min(ours->size(), theirs->size()); ++i)
        axes.try_emplace((*theirs)[i], (*ours)[i]);
    }
    model.for_each_node([&](const ir::Node& node) {
      for (const ir::Value* output : node.is_opaque() ? node.outputs : ir::Values()) {
        if (!output || !earlier->of(*output).type.shape) continue;
        for (Dim& dim : earlier_shapes_[output] = *earlier->of(*output).type.shape)
          dim = dim.is_constant() ? dim : axes[dim];
      }
    });
  }
  infer_model();
}

std::unique_ptr<Facts> Facts::without_constraints() const {
  return absl::WrapUnique(new Facts(model_, Basis::Inference, this));
}

const Type& Facts::input_type(const ir::Declaration& input) {
  const auto [entry, is_new] = input_types_.try_emplace(input.value);
  if (!is_new) return entry->second;
  std::vector<std::string> names;
  Type& type = entry->second = ir::declared_type(input.body, names);
  const bool trusts_names = model_.trusts_dim_names || basis_ == Basis::Declarations;
  for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
    Dim& dim = (*type.shape)[axis];
    if (dim.is_symbol() && trusts_names) {
      dim = dims_.named(names[dim.id()], Dims::Origin::GraphInput);
    } else if (dim.is_symbol()) {
      dim = dims_.input_axis(names[dim.id()], fmt::format("{}.shape[{}]", input.value->name, axis));
    }
    if (!dim.is_known()) dim = dims_.fresh(Dims::Origin::GraphInput);
  }
  return type;
}

void Facts::infer_model() {
  grow();
  nodes_in_calls_ = 0;
  std::vector<Type> inputs;
  for (const ir::Declaration& input : model_.main_graph().inputs)
    inputs.push_back(input_type(input));
  for (const ir::Graph* root : model_.root_graphs())
    infer_graph(*root, root == &model_.main_graph() ? inputs : std::span<const Type>());
  solve_model();
}

Type Facts::opaque_result(const ir::Value& value) {
  return basis_ == Basis::Declarations ? declared(value) : without_sizes(declared(value));
}

std::string Facts::infer_draft(const ir::Node& node, const ir::Graph& graph) {
  grow();
  std::string error;
  std::vector<Fact> inferred = infer(node, error);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.outputs[i]) continue;
    facts_.set(node.outputs[i]->id, {});  // An abandoned draft may have had this id.
    simplify(inferred[i], &graph);
    learn(*node.outputs[i], std::move(inferred[i]));
  }
  is_stale_[node.id] = false;
  contradictions_.erase(node.id);
  if (!node.op->schema) return {};
  const std::string invalid = check(node);
  return invalid.empty() ? error : invalid;
}

std::string Facts::check(const ir::Node& node) const {
  if (node.op->declared) return node.op->declared->misfit(node);
  std::vector<Type> types;
  for (const ir::Value* output : node.outputs) types.push_back(output ? of(*output).type : Type());
  return ir::check_node(node, KnownInputs(node, *this).all(), types);
}

void Facts::set_draft_constant(const ir::Value& value) {
  grow();
  facts_.set(value.id, of_initializer(value));
}

void Facts::inherit(const ir::Value& value, const Fact& fact) {
  Fact merged = of(value);
  Fact inherited = fact;
  // The old symbols win a tie: what lies downstream is written in them.
  inherited.constant = merged.constant;
  merge(inherited, merged, dims_);
  learn(value, std::move(inherited));
}

void Facts::assume(const ir::Value& value, Fact fact) {
  grow();
  facts_.set(value.id, {});
  learn(value, std::move(fact));
}

void Facts::invalidate(const ir::Node& node) {
  const ir::Node* reader = node.op ? &node : node.graph->owner;
  if (!reader) return;
  is_stale_[reader->id] = true;
  revisions.touch(*reader);
}

std::vector<Fact> Facts::infer_in_place(const ir::Node& node) {
  std::string error;
  std::vector<Fact> inferred = infer(node, error);
  is_stale_[node.id] = false;
  contradictions_.erase(node.id);
  if (!error.empty()) contradictions_.emplace(node.id, std::move(error));
  return inferred;
}

bool Facts::refresh(const ir::Node& node) {
  if (!is_stale_[node.id]) return false;
  std::vector<Fact> inferred = infer_in_place(node);
  bool tells_more = false;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.outputs[i] || !learn(*node.outputs[i], std::move(inferred[i]))) continue;
    tells_more = true;
    revisions.touch(node);
    for (const ir::Use& use : node.outputs[i]->uses) invalidate(*use.node);
  }
  return tells_more;
}

void Facts::refresh_all() {
  for (const ir::Graph* root : model_.root_graphs()) refresh_graph(*root);
}

std::string Facts::contradiction(const ir::Node& node) const {
  const auto found = contradictions_.find(node.id);
  return found == contradictions_.end() ? std::string() : found->second;
}

Type Facts::declared(std::string_view declaration) {
  return ir::declared_type(
      declaration, [&](std::string_view name) { return dims_.named(name, Dims::Origin::Inner); });
}

std::string Facts::declaration(const Type& type, std::string_view earlier) const {
  return ir::redeclare(earlier, type, [&](Dim dim) {
    return dims_.is_arithmetic(dim) ? dims_.name_of(dim) : std::string();
  });
}

Type Facts::declared(const ir::Value& value) {
  if (!value.graph) return {};
  if (value.named_uses > 0) {
    for (const ir::Use& use : value.uses) {
      if (use.node != value.graph->results) continue;
      Type type = declared(value.graph->output_declarations[use.input]);
      if (type.shape || type.element || !value.value_info) return type;
    }
  }
  return value.value_info ? declared(value.graph->value_infos[*value.value_info].body) : Type();
}

std::string Facts::to_string(const Type& type) const {
  switch (type.kind) {
    case Type::Kind::Unknown: return "unknown";
    case Type::Kind::Sequence: return fmt::format("seq({})", to_string(*type.element));
    case Type::Kind::Optional: return fmt::format("optional({})", to_string(*type.element));
    case Type::Kind::Map:
      return fmt::format("map({}, {})", ir::info(type.dtype).name, to_string(*type.element));
    default: break;
  }
  if (!type.shape) return fmt::format("{}[...]", ir::info(type.dtype).name);
  std::vector<std::string> sizes;
  for (const Dim dim : *type.shape) sizes.push_back(dims_.to_string(dim));
  return fmt::format("{}[{}]", ir::info(type.dtype).name, fmt::join(sizes, ", "));
}

void Facts::infer_graph(const ir::Graph& graph, std::span<const Type> inputs) {
  is_visited_[&graph] = true;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const ir::Value& input = *graph.inputs[i].value;
    facts_.set(input.id, {});
    revisions.touch(input);
    if (i < inputs.size()) learn(input, {.type = inputs[i]});
  }
  infer_nodes(graph);
}

void Facts::infer_nodes(const ir::Graph& graph) {
  for (const ir::Value* initializer : graph.initializers) {
    if (model_.is_fixed(*initializer)) facts_.set(initializer->id, of_initializer(*initializer));
  }
  for (const ir::Node& node : graph) {
    for (const ir::Value* output : node.outputs) {
      if (output) facts_.set(output->id, {});
    }
    ir::for_each_subgraph(node, [&](const ir::Graph& inner) { is_visited_[&inner] = false; });
    invalidate(node);
    refresh(node);
  }
}

void Facts::infer_unvisited_subgraphs(const ir::Node& node) {
  ir::for_each_subgraph(node, [&](const ir::Graph& graph) {
    if (!is_visited_[&graph]) infer_graph(graph, {});
  });
}

void Facts::refresh_graph(const ir::Graph& graph) {
  for (const ir::Node& node : graph) {
    ir::for_each_subgraph(node, [&](const ir::Graph& inner) { refresh_graph(inner); });
    refresh(node);
  }
}

std::vector<Fact> Facts::infer(const ir::Node& node, std::string& error) {
  ++inference_count_;
  std::vector<Fact> outputs;
  if (node.is_opaque()) {
    outputs = infer_opaque(node, error);
  } else if (node.has_subgraphs()) {
    outputs = infer_control_flow(node);
  } else if (node.is("Constant") && node.attributes.size() == 1) {
    if (ir::TensorRef tensor = ir::constant_tensor(node.attributes[0]))
      outputs = {Fact::of(std::move(tensor))};
  } else {
    ir::Inferred inferred = ir::infer_node(node, KnownInputs(node, *this).all());
    for (Type& type : inferred.outputs) outputs.push_back({.type = std::move(type)});
    error = std::move(inferred.error);
    if (error.empty() && !outputs.empty() && basis_ != Basis::Checker)
      ops::refine({{node, *this}, outputs});
  }
  infer_unvisited_subgraphs(node);
  outputs.resize(node.outputs.size());
  return outputs;
}

bool Facts::learn(const ir::Value& value, Fact fact, bool keeps_symbols) {
  const Fact& known = of(value);
  equate(known.type, fact.type, value.graph);
  merge(fact, known, dims_);
  if (fact.type.element) fact.type = without_symbols(std::move(fact.type));
  if (fact.type.shape) {
    const auto earlier = earlier_shapes_.find(&value);
    const bool has_earlier =
        earlier != earlier_shapes_.end() && earlier->second.size() == fact.type.shape->size();
    for (std::size_t axis = 0; Dim& dim : *fact.type.shape) {
      if (!dim.is_known() && has_earlier) dim = earlier->second[axis];
      // A symbol of its own lets an unknown size equal itself wherever it flows.
      if (!dim.is_known()) dim = own_symbol(value, axis, keeps_symbols);
      ++axis;
    }
  }
  // What a loop carries in is also its result if it never runs, and then its constraints are void.
  simplify(fact, value.is_input && value.graph && value.graph->owner ? nullptr : value.graph);
  if (fact == known) return false;
  facts_.set(value.id, std::move(fact));
  return true;
}

void Facts::grow() {
  facts_.grow(model_.value_ids());
  is_stale_.resize(std::max(is_stale_.size(), model_.node_ids()));
}

}  // namespace regraft::analysis
