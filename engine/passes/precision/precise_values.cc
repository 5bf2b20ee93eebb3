#include "engine/passes/precision/precise_values.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <vector>

#include "engine/passes/precision/ranges.h"
#include "graph/facts/magnitudes.h"
#include "graph/ops/op_info.h"

namespace regraft::engine {
namespace {

using ir::Node;
using ir::Value;

/// How far back from a value the need for digits goes. Each includes those before it.
enum class Reach : std::uint8_t {
  None,
  ToSum,        ///< Up to the nearest sum of many elements, with that sum.
  ToLayer,      ///< Up to the nearest trained layer, without it.
  BeyondLayer,  ///< Up to the second, since the first may multiply a time by its frequencies.
};

/// Whether the node divides by a constant that has entries too small for float16.
bool has_tiny_divisor(const Node& node, const analysis::Facts& facts) {
  const bool is_norm = node.is("BatchNormalization");
  const Value* divisor = is_norm ? node.input(4) : node.is("Div") ? node.input(1) : nullptr;
  const ir::Tensor* tensor = divisor ? facts.of(*divisor).constant.get() : nullptr;
  const auto sizes = tensor ? analysis::magnitudes(*tensor) : std::nullopt;
  if (!sizes || !is_norm) return sizes && sizes->smallest < kSmallestHalf;
  // An epsilon of the usual size hides what becomes of a variance that is smaller still.
  const ir::Attribute* epsilon = node.attribute("epsilon");
  return sizes->smallest < kSmallestHalf && epsilon && epsilon->single<float>() < 0x1p-17F;
}

Reach need_for_digits(const Node& node, std::size_t input, const analysis::Facts& facts) {
  const bool truncates = ops::has(node, ops::kCast) && input == 0 && node.output(0) &&
                         ir::is_integer(facts.of(*node.output(0)).type.dtype);
  if (truncates || ops::has(node, ops::kNeedsDigits)) return Reach::BeyondLayer;
  // Whether a constant fits is judged by its elements.
  if (!node.input(input) || facts.of(*node.input(input)).constant) return Reach::None;
  const bool is_steep = ops::has_pole(node, input, facts) || has_tiny_divisor(node, facts);
  return is_steep ? Reach::ToSum : Reach::None;
}

class PreciseValueFinder {
 public:
  explicit PreciseValueFinder(const analysis::Facts& facts) : facts_(facts) {}

  absl::flat_hash_set<const Value*> find(const ir::Graph& graph) && {
    ir::for_each_node(graph, [&](const Node& node) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) mark(node.inputs[i], need_of(node, i));
    });
    while (!waiting_.empty()) {
      const Value& value = *waiting_.back();
      waiting_.pop_back();
      mark_sources(value, reaches_[&value]);
    }
    absl::flat_hash_set<const Value*> values;
    for (const auto& [value, reach] : reaches_) values.insert(value);
    return values;
  }

 private:
  Reach need_of(const Node& node, std::size_t input) {
    return node.op->function ? need_of(*node.op->function) : need_for_digits(node, input, facts_);
  }

  /// A call needs for every input the most that any node of the function does.
  Reach need_of(const ir::Function& function) {
    const auto [known, is_new] = functions_.try_emplace(&function, Reach::None);
    if (!is_new || !function.body) return known->second;
    Reach most = Reach::None;
    ir::for_each_node(*function.body, [&](const Node& node) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) most = std::max(most, need_of(node, i));
    });
    return functions_[&function] = most;
  }

  void mark(const Value* value, Reach reach) {
    if (!value || reach == Reach::None) return;
    const ir::DType dtype = facts_.of(*value).type.dtype;
    if (!ir::is_float(dtype) && dtype != ir::DType::Unknown) return;
    if (reach == Reach::ToLayer && is_trained_layer(value->producer)) return;
    Reach& known = reaches_[value];
    if (known >= reach) return;
    known = reach;
    waiting_.push_back(value);
  }

  void mark_sources(const Value& value, Reach reach) {
    const Node* node = value.is_input ? value.graph->owner : value.producer;
    if (!node) return;
    if (reach == Reach::ToSum && ops::has(*node, ops::kSums | ops::kProduct)) return;
    if (is_trained_layer(node)) reach = Reach::ToLayer;
    Reach& done = nodes_[node];
    if (done >= reach) return;
    done = reach;
    for (const Value* input : node->inputs) mark(input, reach);
    ir::for_each_subgraph(*node, [&](const ir::Graph& body) {
      for (const Value* result : body.results->inputs) mark(result, reach);
    });
  }

  bool is_trained_layer(const Node* node) const {
    const Value* weights = node && ops::has(*node, ops::kProduct) ? node->input(1) : nullptr;
    const ir::Tensor* tensor = weights ? facts_.of(*weights).constant.get() : nullptr;
    return tensor && analysis::is_trained(*tensor);
  }

  const analysis::Facts& facts_;
  absl::flat_hash_map<const Value*, Reach> reaches_;
  absl::flat_hash_map<const Node*, Reach> nodes_;  ///< What their inputs have been marked with.
  absl::flat_hash_map<const ir::Function*, Reach> functions_;
  std::vector<const Value*> waiting_;
};

}  // namespace

absl::flat_hash_set<const Value*> find_precise_values(const ir::Model& model,
                                                      const analysis::Facts& facts) {
  return PreciseValueFinder(facts).find(model.main_graph());
}

bool needs_digits(const Node& node, std::size_t input, const analysis::Facts& facts) {
  return need_for_digits(node, input, facts) != Reach::None;
}

}  // namespace regraft::engine
