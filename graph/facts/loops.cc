#include "graph/facts/loops.h"

#include <algorithm>
#include <vector>

#include "graph/ops/node_facts.h"

namespace regraft::analysis {
namespace {

constexpr std::int64_t kLargestUnrolledSize = std::int64_t{1} << 31U;

/// Whether the body hands on the condition that it is given, or one that is always true.
bool never_stops(const ir::Node& loop, const FactTable& facts) {
  const ir::Graph* body = loop.subgraph("body");
  if (!body || body->inputs.size() < 2 || body->results->inputs.empty()) return false;
  const ir::Value* condition = body->results->inputs[0];
  while (condition && condition->producer && condition->producer->is("Identity"))
    condition = condition->producer->input(0);
  return condition && (condition == body->inputs[1].value || facts.of(*condition).element() == 1);
}

Dim scan_length(const ir::Node& scan, const FactTable& facts) {
  const auto scanned = static_cast<std::size_t>(scan.integer("num_scan_inputs", 0));
  if (scan.op->opset < 9 || scanned > scan.inputs.size()) return {};
  Dim length;
  for (std::size_t i = 0; i < scanned && !length.is_constant(); ++i) {
    const ir::Value* input = scan.inputs[scan.inputs.size() - scanned + i];
    if (!input || !facts.of(*input).type.shape) continue;
    const ir::Shape& shape = *facts.of(*input).type.shape;
    if (const auto axis = scan_axis(scan, "scan_input_axes", i, std::ssize(shape)))
      length = shape[*axis];
  }
  return length;
}

}  // namespace

Dim trip_count(const ir::Node& node, FactTable& facts) {
  if (node.is("Scan")) return scan_length(node, facts);
  if (!node.is("Loop")) return {};
  const Dim starts = node.input(1) ? facts.of(*node.input(1)).element() : 1;
  if (starts == 0) return 0;
  if (starts != 1 || !node.input(0) || !never_stops(node, facts)) return {};
  return facts.dims().max(facts.of(*node.input(0)).element(), 0);
}

std::optional<std::int64_t> most_trips(const ir::Node& node, const FactTable& facts) {
  Dim count;
  if (node.is("Scan")) count = scan_length(node, facts);
  // With no condition among the inputs, ONNX ignores the body's, and ONNX Runtime does not.
  if (node.is("Loop") && node.input(0) && (node.input(1) || never_stops(node, facts)))
    count = facts.of(*node.input(0)).element();
  if (!count.is_constant() || count.value() >= kLargestUnrolledSize - 1) return std::nullopt;
  return std::max<std::int64_t>(count.value(), 0);
}

std::int64_t unrolled_size(const ir::Graph& graph, const FactTable& facts,
                           std::int64_t assumed_trips) {
  std::int64_t size = 0;
  for (const ir::Node& node : graph) {
    if (node.is("Constant") || node.is("Identity")) continue;
    if (!node.has_subgraphs()) ++size;
    ir::for_each_subgraph(node, [&](const ir::Graph& inner) {
      const std::int64_t trips =
          node.is("If") ? 1 : most_trips(node, facts).value_or(assumed_trips);
      size = std::min(size + (trips * unrolled_size(inner, facts, assumed_trips)),
                      kLargestUnrolledSize);
    });
  }
  return std::clamp<std::int64_t>(size, 1, kLargestUnrolledSize);
}

std::optional<std::size_t> scan_axis(const ir::Node& node, std::string_view attribute,
                                     std::size_t index, std::int64_t rank) {
  const ir::Attribute* axes = node.attribute(attribute);
  if (axes && index >= axes->all<std::int64_t>().size()) return std::nullopt;
  return ops::normalize_axis(axes ? axes->all<std::int64_t>()[index] : 0, rank);
}

}  // namespace regraft::analysis
