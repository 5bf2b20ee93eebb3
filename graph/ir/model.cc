#include "graph/ir/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "graph/ir/schema_table.h"
#include "graph/ir/versions.h"

namespace regraft::ir {
namespace {

/// Order labels start this far apart, so that most insertions renumber nothing.
constexpr std::uint64_t kOrderGap = std::uint64_t{1} << 32U;
constexpr std::uint64_t kLastOrder = std::uint64_t{1} << 63U;

/// The same in every run, unlike Abseil's.
std::size_t hash_of_name(std::string_view name) { return std::hash<std::string_view>()(name); }

}  // namespace

void Names::add(std::string_view name) {
  const std::size_t hash = hash_of_name(name);
  if (!used_.insert(hash).second) repeated_.insert(hash);
}

bool Names::is_unique(std::string_view name) const {
  const std::size_t hash = hash_of_name(name);
  return used_.contains(hash) && !repeated_.contains(hash);
}

std::string Names::fresh(std::string_view stem) {
  std::string name(stem);
  while (!used_.insert(hash_of_name(name)).second) {
    std::uint32_t& suffix = last_suffixes_.try_emplace(hash_of_name(stem), 1).first->second;
    name = fmt::format("{}_{}", stem, ++suffix);
  }
  return name;
}

std::vector<const Graph*> Model::root_graphs() const {
  std::vector<const Graph*> roots{&main_graph()};
  for (const Function& function : functions_)
    std::ranges::copy(function.graphs(), std::back_inserter(roots));
  return roots;
}

void Model::for_each_node(absl::FunctionRef<void(const Node&)> visit) const {
  for (const Graph* root : root_graphs()) ir::for_each_node(*root, visit);
}

void Model::for_each_graph(absl::FunctionRef<void(const Graph&)> visit) const {
  std::vector<const Graph*> graphs = root_graphs();
  // Most models have no others to look for.
  if (graphs.size() < graphs_.size()) {
    for_each_node([&](const Node& node) {
      for_each_subgraph(node, [&](const Graph& graph) { graphs.push_back(&graph); });
    });
  }
  for (const Graph* graph : graphs) visit(*graph);
}

std::int64_t Model::opset(std::string_view domain, const Function* function) const {
  std::int64_t exact = 0;
  std::int64_t by_alias = 0;
  for (const OpsetImport& import : function ? function->imports : imports) {
    if (canonical_domain(import.domain) != domain) continue;
    (import.domain == domain ? exact : by_alias) = import.version;
  }
  return exact != 0 ? exact : by_alias;
}

const Op& Model::intern_op(std::string_view domain, std::string_view type,
                           std::string_view overload, std::int64_t opset) {
  const Op*& interned = ops_by_key_[OpKey(domain, type, overload, opset)];
  // One that calls a removed function is made anew.
  if (interned &&
      (!interned->function || functions_by_key_.contains(FunctionKey(domain, type, overload))))
    return *interned;
  Op& op = ops_.emplace_back(Op{.id = static_cast<std::uint32_t>(ops_.size()),
                                .domain = std::string(domain),
                                .type = std::string(type),
                                .overload = std::string(overload),
                                .opset = opset});
  resolve(op);
  interned = &op;
  return op;
}

void Model::resolve(Op& op) const {
  const auto called = functions_by_key_.find(FunctionKey(op.domain, op.type, op.overload));
  op.function = called == functions_by_key_.end() ? nullptr : called->second;
  // In an opset newer than ours, any op may have changed its meaning.
  const bool in_range = op.opset >= (op.domain.empty() ? kOldestOpset : 1) &&
                        op.opset <= Schema::newest_opset(op.domain);
  op.schema = in_range && op.overload.empty() && !op.function
                  ? Schema::find(op.domain, op.type, op.opset)
                  : std::nullopt;
  op.opcode = op.schema && op.domain.empty() ? opcode_of(op.type) : 0;
  const DeclaredOp* declared =
      op.schema || !op.overload.empty() ? nullptr : declared_op(op.domain, op.type);
  op.declared = declared && declared->version.value_or(op.opset) == op.opset ? declared : nullptr;
  if (op.declared) op.schema = declared->schema();
}

void Model::declare(std::shared_ptr<const DeclaredOps> ops) {
  if (!ops || ops->empty()) return;
  declared_ops_ = std::move(ops);
  for (Op& op : ops_) resolve(op);
}

const DeclaredOp* Model::declared_op(std::string_view domain, std::string_view type) const {
  if (!declared_ops_) return nullptr;
  const auto found = declared_ops_->find({std::string(domain), std::string(type)});
  return found == declared_ops_->end() ? nullptr : found->second.get();
}

bool Model::is_fixed(const Value& value) const {
  if (!value.has_initializer()) return false;
  return !value.is_input || (ir_version < kDefaultsSince && value.graph == &main_graph());
}

const Graph& Model::new_graph(const Node* owner, const Function* function) {
  Graph& graph = graphs_.emplace_back(Graph{
      .id = static_cast<std::uint32_t>(graphs_.size()), .owner = owner, .function = function});
  for (const Node** role : {&graph.results, &graph.pins}) {
    Node& stand_in = stand_ins_.emplace_back(Node{
        .id = static_cast<std::uint32_t>(stand_ins_.size()), .graph = &graph, .order = kLastOrder});
    *role = stand_in.previous = stand_in.next = &stand_in;
  }
  return graph;
}

Function& Model::new_function(std::string domain, std::string name, std::string overload) {
  Function& function = functions_.emplace_back(Function{
      .domain = std::move(domain), .name = std::move(name), .overload = std::move(overload)});
  functions_by_key_[FunctionKey(canonical_domain(function.domain), function.name,
                                function.overload)] = &function;
  for (Op& op : ops_) {
    if (op.type == function.name) resolve(op);
  }
  return function;
}

Node& Model::new_node(const Op& op) {
  return nodes_.emplace_back(Node{.id = static_cast<std::uint32_t>(nodes_.size()), .op = &op});
}

Value& Model::new_value() {
  return values_.emplace_back(Value{.id = static_cast<std::uint32_t>(values_.size())});
}

void Model::roll_back(Checkpoint checkpoint) {
  nodes_.resize(checkpoint.nodes);
  values_.resize(checkpoint.values);
}

Node& Model::edit(const Node& node) { return (node.op ? nodes_ : stand_ins_)[node.id]; }

void Model::remove(const Function& function) {
  edit(function).body = nullptr;
  functions_by_key_.erase(
      FunctionKey(canonical_domain(function.domain), function.name, function.overload));
}

Function& Model::edit(const Function& function) {
  return *functions_by_key_.at(
      FunctionKey(canonical_domain(function.domain), function.name, function.overload));
}

void Model::insert_after(const Node& previous, const Node& node) {
  Node& inserted = edit(node);
  if (inserted.graph) {
    unlink(inserted);
  } else {
    inserted.graph = previous.graph;
    inserted.use_positions.resize(inserted.inputs.size());
    for (std::uint32_t input = 0; input < inserted.inputs.size(); ++input)
      link_use(inserted, input);
    for (const Value* output : inserted.outputs) {
      if (output) edit(*output).graph = inserted.graph;
    }
  }
  inserted.previous = &previous;
  inserted.next = previous.next;
  edit(*previous.next).previous = &inserted;
  edit(previous).next = &inserted;
  assign_order(inserted);
}

void Model::add_input(const Node& node, const Value* input) {
  Node& user = edit(node);
  user.inputs.push_back(input);
  user.use_positions.emplace_back();
  link_use(user, user.inputs.size() - 1);
}

void Model::replace_uses(const Value& old, const Value& replacement) {
  edit(old).named_uses = 0;
  const Uses uses = std::move(edit(old).uses);
  edit(old).uses.clear();
  for (const Use use : uses) {
    Node& user = edit(*use.node);
    user.inputs[use.input] = &replacement;
    link_use(user, use.input);
  }
}

void Model::remove(const Node& node) {
  Node& removed = edit(node);
  drop_inputs(removed);
  unlink(removed);
  for (const Value* output : removed.outputs) {
    if (output) edit(*output).graph = nullptr;
  }
  removed.graph = nullptr;
  removed.attributes = std::vector<Attribute>();
}

void Model::drop_inputs(const Node& node) {
  Node& user = edit(node);
  for (std::uint32_t input = 0; input < user.inputs.size(); ++input) unlink_use(user, input);
  user.inputs.clear();
  user.use_positions.clear();
}

void Model::add_initializer(const Graph& graph, const Value& value) {
  edit(value).graph = &graph;
  edit(graph).initializers.push_back(&value);
}

void Model::remove_initializer(const Value& value) {
  Value& removed = edit(value);
  removed.graph = nullptr;
  removed.initializer.reset();
  removed.sparse_initializer.reset();
}

void Model::add_import(const Function* function, std::string_view domain, std::int64_t version) {
  if (opset(domain, function) != 0) return;
  (function ? edit(*function).imports : imports).push_back({std::string(domain), version});
}

void Model::remove_inputs(std::span<const Value* const> values) {
  for (const Value* value : values) {
    edit(*value).is_input = false;
    if (!value->has_initializer()) edit(*value).graph = nullptr;
  }
  std::erase_if(graphs_.front().inputs,
                [](const Declaration& input) { return !input.value->is_input; });
}

void Model::set_opset(std::int64_t version) {
  const auto set_in = [&](std::vector<OpsetImport>& list) {
    for (OpsetImport& import : list) {
      if (canonical_domain(import.domain).empty()) import.version = version;
    }
  };
  set_in(imports);
  for (Function& function : functions_) set_in(function.imports);
}

void Model::set_name(const Value& value, std::string name, const Graph& graph) {
  if (graph.owner) nested_values_[name].push_back(&value);
  edit(value).name = std::move(name);
}

void Model::unshadow(const Value& value) {
  const auto namesakes = nested_values_.find(value.name);
  if (namesakes == nested_values_.end()) return;
  std::erase_if(namesakes->second, [&](const Value* other) {
    if (!other->graph || other->name != value.name) return true;
    if (!other->graph->owner || !enclosing_node(*other->graph->owner, *value.graph)) return false;
    edit(*other).name = value_names.fresh(value.name);
    return true;
  });
}

void Model::set_value_info(const Value& value, std::string body) {
  std::vector<Declaration>& value_infos = edit(*value.graph).value_infos;
  const std::uint32_t place = value.value_info.value_or(value_infos.size());
  if (place == value_infos.size()) value_infos.emplace_back();
  value_infos[place] = {&value, std::move(body)};
  edit(value).value_info = place;
}

std::optional<std::string> Model::take_value_info(const Value& value) {
  const std::optional<std::uint32_t> place = std::exchange(edit(value).value_info, std::nullopt);
  if (!place) return std::nullopt;
  return std::exchange(edit(*value.graph).value_infos[*place], {}).body;
}

void Model::set_value_infos(const Graph& graph, std::vector<Declaration> value_infos) {
  for (const Declaration& entry : std::exchange(edit(graph).value_infos, {})) {
    if (entry.value && entry.value->graph == &graph) edit(*entry.value).value_info.reset();
  }
  for (Declaration& entry : value_infos) set_value_info(*entry.value, std::move(entry.body));
}

void Model::link_use(Node& node, std::uint32_t input) {
  if (!node.inputs[input]) return;
  Value& value = edit(*node.inputs[input]);
  node.use_positions[input] = value.uses.size();
  value.uses.push_back({&node, input});
  if (!node.op) ++value.named_uses;
}

void Model::unlink_use(Node& node, std::uint32_t input) {
  if (!node.inputs[input]) return;
  Value& value = edit(*node.inputs[input]);
  const Use last = value.uses.back();
  const std::uint32_t position = node.use_positions[input];
  value.uses[position] = last;
  edit(*last.node).use_positions[last.input] = position;
  value.uses.pop_back();
  if (!node.op) --value.named_uses;
}

void Model::unlink(Node& node) {
  edit(*node.previous).next = node.next;
  edit(*node.next).previous = node.previous;
}

void Model::assign_order(Node& node) {
  // Widen the window until it is sparse, then spread it evenly: amortized logarithmic time (Dietz
  // and Sleator, "Two algorithms for maintaining order in a list").
  const std::uint64_t start = node.previous->op ? node.previous->order : 0;
  std::uint64_t gaps = 2;
  const Node* end = node.next;
  for (; end->order - start < gaps * gaps && end->op; end = end->next) ++gaps;
  const std::uint64_t gap = std::min((end->order - start) / gaps, kOrderGap);
  std::uint64_t order = start;
  for (const Node* each = &node; each != end; each = each->next) edit(*each).order = order += gap;
}

}  // namespace regraft::ir
