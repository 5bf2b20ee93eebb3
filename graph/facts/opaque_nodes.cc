// Inference for opaque nodes: through a call of a local function, by a declared op or a vendor op's
// record, and from what the file declares.
//
// The facts of a function's own values hold for every call, since rules rewrite its body by them.
// So each call is inferred in another `Facts`, which shares only the symbols.

#include <absl/container/flat_hash_set.h>
#include <absl/memory/memory.h>
#include <fmt/format.h>

#include <algorithm>

#include "graph/facts/facts.h"
#include "graph/io/decode.h"
#include "graph/ops/vendor_op.h"

namespace regraft::analysis {
namespace {

/// Visits the sizes that an expression is made of.
void for_each_size(Dim dim, Dims& dims, absl::FunctionRef<void(Dim)> visit) {
  if (!dim.is_symbol()) return;
  const auto [kind, operands] = dims.take_apart(dim);
  if (kind == Dims::Kind::Size) return visit(dim);
  for (const Dim operand : operands) for_each_size(operand, dims, visit);
}

void for_each_dim(Fact& fact, absl::FunctionRef<void(Dim&)> visit) {
  if (fact.type.shape) std::ranges::for_each(*fact.type.shape, visit);
  if (fact.contents) std::ranges::for_each(*fact.contents, visit);
}

void fill_gaps(ir::Type& type, const ir::Type& declared) {
  if (type.kind == ir::Type::Kind::Unknown) type = declared;
  if (type.kind != ir::Type::Kind::Tensor || declared.kind != type.kind) return;
  if (type.dtype == ir::DType::Unknown) type.dtype = declared.dtype;
  if (!type.shape) type.shape = declared.shape;
  if (!declared.shape || declared.shape->size() != type.shape->size()) return;
  for (std::size_t axis = 0; Dim& size : *type.shape) {
    if (!size.is_known()) size = (*declared.shape)[axis];
    ++axis;
  }
}

}  // namespace

Facts::Facts(Facts& caller, Callee /*tag*/)
    : FactTable(caller.dims_), model_(caller.model_), basis_(caller.basis_), caller_(&caller) {}

Facts::Facts(const ir::Model& model, Facts& outer)
    : FactTable(outer.dims_), model_(model), basis_(Basis::Inference), is_of_meaning_(true) {}

std::vector<Fact> Facts::infer_opaque(const ir::Node& node, std::string& error) {
  if (call_ && node.depends_on_caller()) {
    if (const std::optional<ir::Node> bound = bind_to_call(node)) return infer(*bound, error);
  }
  std::vector<Fact> outputs;
  if (node.op->function) {
    outputs = infer_call(node, error);
  } else if (node.op->declared && basis_ != Basis::Checker && !node.depends_on_caller()) {
    outputs = infer_declared(node, error);
  }
  const bool is_open = outputs.empty() && error.empty() && basis_ != Basis::Checker;
  if (const ops::VendorOp* op = is_open ? ops::vendor_op(node) : nullptr) {
    ir::Inferred inferred = ops::infer_vendor_op(*op, {node, *this});
    for (ir::Type& type : inferred.outputs) outputs.push_back({.type = std::move(type)});
    error = std::move(inferred.error);
  }
  outputs.resize(node.outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i]) fill_gaps(outputs[i].type, opaque_result(*node.outputs[i]));
  }
  return outputs;
}

std::vector<Fact> Facts::infer_declared(const ir::Node& node, std::string& error) {
  std::vector<Fact> outputs;
  if (is_of_meaning_ && node.op->declared->has_meaning) return outputs;
  for (ir::Type& type : node.op->declared->infer(node, *this, error))
    outputs.push_back({.type = std::move(type)});
  forget_inner_sizes(node, outputs);
  return outputs;
}

void Facts::forget_inner_sizes(const ir::Node& node, std::span<Fact> outputs) {
  absl::flat_hash_set<Dim> given_sizes;
  for (const ir::Value* input : node.inputs) {
    Fact given = input ? of(*input) : Fact();
    for_each_dim(given, [&](Dim& dim) {
      for_each_size(dim, dims_, [&](Dim size) { given_sizes.insert(size); });
    });
  }
  for (Fact& fact : outputs) {
    for_each_dim(fact, [&](Dim& dim) {
      for_each_size(Dim(dim), dims_, [&](Dim size) {
        if (!given_sizes.contains(size)) dim = Dim();
      });
    });
  }
}

std::optional<ir::Node> Facts::bind_to_call(const ir::Node& node) const {
  ir::Node bound = node;
  bound.graph = &model_.main_graph();  // There, no node depends on a caller.
  bound.attributes.clear();
  for (const ir::Attribute& attribute : node.attributes) {
    const ir::Attribute* given = ir::attribute_in_call(attribute, *call_);
    if (!given) continue;
    // A subgraph that the caller gives reads the caller's values.
    if (given != &attribute && !given->all<const ir::Graph*>().empty()) return std::nullopt;
    bound.attributes.push_back(*given);
    bound.attributes.back().name = attribute.name;
  }
  const std::vector<ir::Declaration>& formals = call_->op->function->body->inputs;
  for (std::size_t i = 0; i < formals.size(); ++i) {
    if (!call_->input(i)) std::ranges::replace(bound.inputs, formals[i].value, nullptr);
  }
  while (!node.has_subgraphs() && !bound.inputs.empty() && !bound.inputs.back())
    bound.inputs.pop_back();
  return bound;
}

bool Facts::may_follow(const ir::Node& call) {
  const ir::Graph* body = call.op->function->body;
  if (!body || call.depends_on_caller()) return false;
  Facts* outermost = this;
  for (; outermost->caller_; outermost = outermost->caller_) {
    if (outermost->call_->op->function == call.op->function) return false;
  }
  // Functions that each call the next twice would take exponential time.
  constexpr std::size_t kFreeNodes = 100'000, kTimesTheModel = 16;
  if (outermost->nodes_in_calls_ > kFreeNodes + (kTimesTheModel * model_.node_ids())) return false;
  ir::for_each_node(*body, [&](const ir::Node& /*node*/) { ++outermost->nodes_in_calls_; });
  return true;
}

std::vector<Fact> Facts::infer_call(const ir::Node& call, std::string& error) {
  faulty_calls_.erase(call.id);
  int depth = call_depth_ + 1;
  for (const ir::Graph* graph = call.graph; graph && graph->owner; graph = graph->parent()) ++depth;
  if (depth > ir::kDeepestSubgraph || !may_follow(call)) return {};

  if (!callee_) callee_ = absl::WrapUnique(new Facts(*this, Callee()));
  Facts& callee = *callee_;
  callee.call_ = &call;
  callee.call_depth_ = depth;
  callee.grow();
  const ir::Graph& body = *call.op->function->body;
  for (std::size_t i = 0; i < body.inputs.size(); ++i)
    callee.facts_.set(body.inputs[i].value->id, call.input(i) ? of(*call.input(i)) : Fact());
  callee.infer_nodes(body);

  ir::for_each_node(body, [&](const ir::Node& node) {
    const std::string problem = callee.contradiction(node);
    if (problem.empty() && !callee.hides_contradiction(node)) return;
    if (problem.empty() || node.graph != &body || node.is_unused()) {
      faulty_calls_.insert(call.id);
    } else if (error.empty()) {
      error = fmt::format("{} in it cannot run: {}", ir::describe(node), problem);
    }
  });

  std::vector<Fact> outputs;
  for (const ir::Value* result : body.results->inputs)
    outputs.emplace_back(callee.of(*result)).constant = nullptr;
  forget_inner_sizes(call, outputs);
  return outputs;
}

}  // namespace regraft::analysis
