// Inference through If, Loop and Scan. What a subgraph declares about its inputs and outputs is as
// likely to be stale as any `value_info`, so it is not believed.

#include <algorithm>

#include "graph/facts/conditions.h"
#include "graph/facts/facts.h"
#include "graph/facts/loops.h"

namespace regraft::analysis {
namespace {

using ir::Type;

/// What holds of a value that has either type.
Type either(const Type& a, const Type& b) {
  if (a.kind != b.kind) return {};
  Type common{.kind = a.kind, .dtype = a.dtype == b.dtype ? a.dtype : ir::DType::Unknown};
  if (a.element) common.element = std::make_shared<Type>(either(*a.element, *b.element));
  if (!a.shape || !b.shape || a.shape->size() != b.shape->size()) return common;
  common.shape = a.shape;
  for (std::size_t i = 0; i < a.shape->size(); ++i) {
    if ((*a.shape)[i] != (*b.shape)[i]) (*common.shape)[i] = Dim();
  }
  return common;
}

Type without_shape(Type type) {
  type.shape.reset();
  if (type.element) type.element = std::make_shared<Type>(without_shape(*type.element));
  return type;
}

}  // namespace

/// The values that one iteration hands to the next.
struct Facts::Carried {
  std::size_t first_input, first_output, count;
};

std::vector<Fact> Facts::infer_control_flow(const ir::Node& node) {
  if (node.is("If")) return infer_if(node);
  const ir::Graph* body = node.subgraph("body");
  if (body && node.is("Loop")) return infer_loop(node, *body);
  if (body && node.is("Scan") && node.op->opset >= 9) return infer_scan(node, *body);
  return {};
}

const ir::Graph* Facts::taken_branch(const ir::Node& node) {
  if (!node.is("If") || !node.input(0)) return nullptr;
  Truth truth;
  if (const Dim condition = of(*node.input(0)).element(); condition.is_constant()) {
    truth = condition != 0;
  } else if (const auto found = decided_by_failure_.find(&node);
             found != decided_by_failure_.end()) {
    truth = found->second;
  } else if (node.graph) {
    truth = truth_inside(*node.input(0), *node.graph, *this);
  }
  return truth ? node.subgraph(*truth ? "then_branch" : "else_branch") : nullptr;
}

std::vector<Fact> Facts::infer_if(const ir::Node& node) {
  const ir::Graph* yes = node.subgraph("then_branch");
  const ir::Graph* no = node.subgraph("else_branch");
  if (!yes || !no || yes->results->inputs.size() != no->results->inputs.size()) return {};
  infer_unvisited_subgraphs(node);
  // ONNX's own inference does not look at the condition.
  if (const ir::Graph* taken = basis_ <= Basis::Inference ? nullptr : taken_branch(node))
    yes = no = taken;
  std::vector<Fact> outputs;
  for (std::size_t i = 0; i < yes->results->inputs.size(); ++i) {
    outputs.push_back(
        {.type = either(of(*yes->results->inputs[i]).type, of(*no->results->inputs[i]).type)});
  }
  return outputs;
}

std::vector<Fact> Facts::infer_loop(const ir::Node& node, const ir::Graph& body) {
  const ir::Values& results = body.results->inputs;
  if (node.inputs.size() < 2 || body.inputs.size() != node.inputs.size() ||
      results.size() + 1 < node.inputs.size()) {
    return {};
  }
  const Carried carried{.first_input = 2, .first_output = 1, .count = node.inputs.size() - 2};
  if (!is_visited_[&body]) {
    // The count and the condition may each be a scalar or a vector of one. ONNX Runtime gives the
    // body the count that it declares, and ONNX says a scalar.
    std::vector<Type> inputs{Type::tensor(ir::DType::Int64), Type::tensor(ir::DType::Bool)};
    if (declared(body.inputs[0].body).shape == ir::Shape()) inputs[0].shape.emplace();
    for (std::size_t i = 2; i < node.inputs.size(); ++i)
      inputs.push_back(node.inputs[i] ? of(*node.inputs[i]).type : Type());
    infer_to_fixed_point(body, std::move(inputs), carried);
  }

  // If the body never runs, runtimes make the shape of a scan output up.
  const auto is_positive = [&](const ir::Value* input) {
    return !input || dims_.bounds(of(*input).element()).low > 0;
  };
  const bool runs = is_positive(node.inputs[0]) && is_positive(node.inputs[1]);
  // ONNX's own inference neither counts the iterations nor follows a carried shape.
  const Dim trips = basis_ == Basis::Checker ? Dim() : trip_count(node, *this);
  std::vector<Fact> outputs;
  for (std::size_t i = 0; i < carried.count; ++i) {
    Type type = seen_from_outside(*body.inputs[carried.first_input + i].value);
    // An optional may come out as its element.
    if (type.kind == Type::Kind::Optional &&
        of(*results[carried.first_output + i]).type.kind != type.kind)
      type = {};
    outputs.push_back({.type = basis_ == Basis::Checker ? without_shape(type) : type});
  }
  for (std::size_t i = carried.first_output + carried.count; i < results.size(); ++i) {
    Type type = seen_from_outside(*results[i]);
    if (type.shape) type.shape->insert(type.shape->begin(), trips);
    outputs.push_back({.type = runs ? type : without_shape(type)});
  }
  return outputs;
}

std::vector<Fact> Facts::infer_scan(const ir::Node& node, const ir::Graph& body) {
  const ir::Values& results = body.results->inputs;
  const auto scanned = static_cast<std::size_t>(node.integer("num_scan_inputs", 0));
  if (scanned > node.inputs.size() || body.inputs.size() != node.inputs.size() ||
      results.size() < node.inputs.size() - scanned ||
      std::ranges::count(node.inputs, nullptr) > 0) {
    return {};
  }
  const Carried carried{.first_input = 0, .first_output = 0, .count = node.inputs.size() - scanned};
  std::vector<Type> inputs;
  for (const ir::Value* input : node.inputs) {
    Type& type = inputs.emplace_back(of(*input).type);
    if (inputs.size() <= carried.count || !type.shape) continue;
    const auto axis = scan_axis(node, "scan_input_axes", inputs.size() - 1 - carried.count,
                                std::ssize(*type.shape));
    if (!axis) return {};
    type.shape->erase(type.shape->begin() + *axis);
  }
  if (!is_visited_[&body]) infer_to_fixed_point(body, std::move(inputs), carried);

  std::vector<Fact> outputs;
  for (std::size_t i = 0; i < results.size(); ++i) {
    Type type = seen_from_outside(i < carried.count ? *body.inputs[i].value : *results[i]);
    if (i >= carried.count && type.shape) {
      const auto axis =
          scan_axis(node, "scan_output_axes", i - carried.count, std::ssize(*type.shape) + 1);
      if (!axis) return {};
      type.shape->insert(type.shape->begin() + *axis, trip_count(node, *this));
    }
    outputs.push_back({.type = std::move(type)});
  }
  return outputs;
}

/// Guesses that what is carried keeps its first shape, and gives up each size that an iteration
/// does not provably keep. What remains holds in every iteration, by induction.
void Facts::infer_to_fixed_point(const ir::Graph& body, std::vector<Type> inputs, Carried carried) {
  // Every round infers the loops inside anew, so deep nests get no second round.
  constexpr int kMostRounds = 4, kDeepestGuess = 3;
  int depth = 0;
  for (const ir::Graph* outer = body.parent(); outer; outer = outer->parent()) ++depth;
  const std::span<Type> guesses = std::span(inputs).subspan(carried.first_input, carried.count);

  for (int round = 0; round < kMostRounds && depth <= kDeepestGuess; ++round) {
    infer_graph(body, inputs);
    bool holds = true;
    for (std::size_t i = 0; i < guesses.size(); ++i) {
      const Type& next = of(*body.results->inputs[carried.first_output + i]).type;
      Type kept = either(guesses[i], next);
      // In a valid model the type cannot change, but for an optional that gets its element.
      if (kept.kind != guesses[i].kind || kept.dtype != guesses[i].dtype)
        kept = next.kind == Type::Kind::Optional ? without_shape(next) : without_shape(guesses[i]);
      holds = holds && kept == guesses[i];
      guesses[i] = std::move(kept);
    }
    if (holds) return;
  }
  for (Type& guess : guesses) guess = without_shape(guess);
  infer_graph(body, inputs);
}

/// A symbol made inside a body may mean another size in each iteration.
Type Facts::seen_from_outside(const ir::Value& value) const {
  Type type = of(value).type;
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) dim = dims_.is_from_inputs(dim) ? dim : Dim();
  return type;
}

}  // namespace regraft::analysis
