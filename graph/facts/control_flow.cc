// Inference through If, Loop and Scan. What a subgraph declares about its inputs and outputs is as
// likely to be stale as any `value_info`, so none of it is used.

#include <algorithm>

#include "graph/facts/facts.h"
#include "graph/ops/node_facts.h"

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

const ir::Graph* subgraph(const ir::Node& node, std::string_view name) {
  const ir::Attribute* attribute = node.attribute(name);
  return attribute ? attribute->single<const ir::Graph*>() : nullptr;
}

/// Where the `index`th scanned tensor, of rank `rank`, has the axis that is scanned.
std::optional<std::int64_t> scan_axis(const ir::Node& node, std::string_view name,
                                      std::size_t index, std::int64_t rank) {
  const ir::Attribute* axes = node.attribute(name);
  if (axes && index >= axes->all<std::int64_t>().size()) return std::nullopt;
  return ops::normalize_axis(axes ? axes->all<std::int64_t>()[index] : 0, rank);
}

}  // namespace

/// The values that one iteration hands to the next.
struct Facts::Carried {
  std::size_t first_input, first_output, count;
};

std::vector<Fact> Facts::infer_control_flow(const ir::Node& node) {
  if (node.is("If")) return infer_if(node);
  const ir::Graph* body = subgraph(node, "body");
  if (body && node.is("Loop")) return infer_loop(node, *body);
  if (body && node.is("Scan") && node.op->opset >= 9) return infer_scan(node, *body);
  return {};
}

const ir::Graph* Facts::taken_branch(const ir::Node& node) const {
  const auto condition =
      node.is("If") && node.input(0) ? of(*node.input(0)).integers() : std::nullopt;
  if (!condition || condition->size() != 1) return nullptr;
  return subgraph(node, condition->front() != 0 ? "then_branch" : "else_branch");
}

std::vector<Fact> Facts::infer_if(const ir::Node& node) {
  const ir::Graph* yes = subgraph(node, "then_branch");
  const ir::Graph* no = subgraph(node, "else_branch");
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
    // The count and the condition may each be a scalar or a vector of one.
    std::vector<Type> inputs{Type::tensor(ir::DType::Int64), Type::tensor(ir::DType::Bool)};
    for (std::size_t i = 2; i < node.inputs.size(); ++i)
      inputs.push_back(node.inputs[i] ? of(*node.inputs[i]).type : Type());
    infer_to_fixed_point(body, std::move(inputs), carried);
  }

  // If the body never runs, runtimes make the shape of a scan output up.
  const auto is_positive = [&](const ir::Value* input) {
    if (!input) return true;
    const auto& contents = of(*input).contents;
    return contents && contents->size() == 1 && dims_.bounds(contents->front()).low > 0;
  };
  const bool runs = is_positive(node.inputs[0]) && is_positive(node.inputs[1]);
  std::vector<Fact> outputs;
  for (std::size_t i = 0; i < carried.count; ++i) {
    outputs.push_back({.type = seen_from_outside(*body.inputs[carried.first_input + i].value)});
  }
  for (std::size_t i = carried.first_output + carried.count; i < results.size(); ++i) {
    Type type = seen_from_outside(*results[i]);
    if (type.shape) type.shape->insert(type.shape->begin(), Dim());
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
  Dim length;
  std::vector<Type> inputs;
  for (const ir::Value* input : node.inputs) {
    Type& type = inputs.emplace_back(of(*input).type);
    if (inputs.size() <= carried.count || !type.shape) continue;
    const auto axis = scan_axis(node, "scan_input_axes", inputs.size() - 1 - carried.count,
                                std::ssize(*type.shape));
    if (!axis) return {};
    length = (*type.shape)[*axis];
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
      type.shape->insert(type.shape->begin() + *axis, length);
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
      Type kept = either(guesses[i], of(*body.results->inputs[carried.first_output + i]).type);
      // The element type cannot change in a valid model.
      if (kept.kind != guesses[i].kind || kept.dtype != guesses[i].dtype)
        kept = without_shape(guesses[i]);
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
