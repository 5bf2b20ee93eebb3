#include "graph/facts/thresholds.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "graph/facts/magnitudes.h"
#include "graph/ops/op_info.h"

namespace regraft::analysis {
namespace {

constexpr double kLargestFactor = 256;

const ir::Tensor* constant_at(const ir::Node& node, std::size_t input, const Facts& facts) {
  return node.input(input) ? facts.of(*node.input(input)).constant.get() : nullptr;
}

/// Nothing for a constant so large that reading it for every search would be slow.
std::optional<Magnitudes> magnitudes_at(const ir::Node& node, std::size_t input,
                                        const Facts& facts) {
  constexpr std::int64_t kMostElements = 1 << 16;
  const ir::Tensor* tensor = constant_at(node, input, facts);
  return tensor && tensor->size() <= kMostElements ? magnitudes(*tensor) : std::nullopt;
}

const ir::Node* made_by(const ir::Value* value, std::string_view type) {
  return value && value->producer && value->producer->is(type) ? value->producer : nullptr;
}

/// The last step of a written-out normalization: `x / Sqrt(variance + epsilon)`.
bool divides_by_deviation(const ir::Node& node, const Facts& facts) {
  const ir::Node* root = node.is("Div") ? made_by(node.input(1), "Sqrt") : nullptr;
  const ir::Node* sum = root ? made_by(root->input(0), "Add") : nullptr;
  const auto epsilon = sum ? magnitudes_at(*sum, 1, facts) : std::nullopt;
  return epsilon && epsilon->largest > 0 && epsilon->largest < 1 / kLargestFactor;
}

bool ends_search(const ir::Node& node, std::size_t input, const Facts& facts) {
  if (ops::has(node, ops::kIgnoresDigits | ops::kReadsShape | ops::kNormalization) ||
      ops::has_role(node, input, ops::kTypeOnly) || divides_by_deviation(node, facts))
    return true;
  if (input > 1) return false;
  if (node.is("Equal")) {
    const auto other = magnitudes_at(node, 1 - input, facts);
    return other && std::isinf(other->smallest) && std::isinf(other->largest);
  }
  const ir::Tensor* weights = constant_at(node, 1 - input, facts);
  return ops::has(node, ops::kProduct) && weights && is_trained(*weights);
}

bool is_continuous(const ir::Node& node, std::size_t input) {
  if (ops::has(node, ops::kInterpolates)) return input == 0;
  return ops::has(node, ops::kContinuous | ops::kMovesElements | ops::kProduct) ||
         (ops::is_elementwise_in(node, input) && !ops::has(node, ops::kStep));
}

bool has_large_factor(const ir::Node& node, std::size_t input, const Facts& facts) {
  if (node.is("BatchNormalization")) {
    const ir::Tensor* variance = constant_at(node, 4, facts);
    if (!variance) return true;
    const ir::Elements elements(*variance);
    for (std::int64_t i = 0; i < elements.size(); ++i) {
      if (ir::to_double(elements[i]) * kLargestFactor * kLargestFactor < 1) return true;
    }
    return false;
  }
  // An error in a large angle is as large in its sine.
  if (ops::has(node, ops::kOscillates)) return true;
  if (const ir::Attribute* alpha = node.is("Gemm") ? node.attribute("alpha") : nullptr;
      alpha && std::abs(alpha->single<float>()) > kLargestFactor) {
    return true;
  }
  if (input > 1 || !(node.is("Mul") || node.is("Div") || ops::has(node, ops::kProduct)))
    return false;
  const auto factors = magnitudes_at(node, 1 - input, facts);
  return factors && (node.is("Div") ? 1 / factors->smallest : factors->largest) > kLargestFactor;
}

class Search {
 public:
  Search(const Facts& facts, bool minds_slopes) : facts_(facts), minds_slopes_(minds_slopes) {}

  bool finds_from(const ir::Value& start) && {
    constexpr std::size_t kMostUses = 256;
    std::size_t use_count = 0;
    reach(start);
    while (!waiting_.empty()) {
      const ir::Value& value = *waiting_.back();
      waiting_.pop_back();
      for (const auto& [node, input] : value.uses) {
        if (++use_count > kMostUses || !follow(*node, input)) return true;
      }
    }
    return false;
  }

 private:
  /// These return false at a find.
  bool follow(const ir::Node& node, std::size_t input) {
    if (!node.op) {
      const ir::Graph& graph = *node.graph;
      if (&node != graph.results) return true;
      return graph.owner ? follow_bodies(*graph.owner) : graph.function == nullptr;
    }
    if (node.has_subgraphs()) return follow_bodies(node);
    if (ends_search(node, input, facts_)) return true;
    if (!is_continuous(node, input)) return false;
    if (minds_slopes_ &&
        (ops::has_pole(node, input, facts_) || has_large_factor(node, input, facts_)))
      return false;
    return std::ranges::all_of(node.outputs, [&](const ir::Value* output) {
      if (!output) return true;
      reach(*output);
      // A Cast to a float of a byte or less quantizes.
      const ir::DType dtype = facts_.of(*output).type.dtype;
      return ir::is_float(dtype) && ir::info(dtype).bits > 8;
    });
  }

  /// What goes into a body, or comes out of one, may turn up at any of its inputs or results.
  bool follow_bodies(const ir::Node& node) {
    const auto reach_unless_whole = [&](const ir::Value* value) {
      const ir::DType dtype = value ? facts_.of(*value).type.dtype : ir::DType::Bool;
      if (dtype != ir::DType::Bool && !ir::is_integer(dtype)) reach(*value);
    };
    ir::for_each_subgraph(node, [&](const ir::Graph& body) {
      for (const ir::Declaration& input : body.inputs) reach_unless_whole(input.value);
    });
    std::ranges::for_each(node.outputs, reach_unless_whole);
    return ops::has(node, ops::kControlFlow);
  }

  void reach(const ir::Value& value) {
    if (reached_.insert(&value).second) waiting_.push_back(&value);
  }

  const Facts& facts_;
  bool minds_slopes_;
  absl::flat_hash_set<const ir::Value*> reached_;
  std::vector<const ir::Value*> waiting_;
};

}  // namespace

bool is_thresholded(const ir::Value& value, const Facts& facts) {
  return Search(facts, /*minds_slopes=*/false).finds_from(value);
}

bool is_sensitive(const ir::Value& value, const Facts& facts) {
  return Search(facts, /*minds_slopes=*/true).finds_from(value);
}

}  // namespace regraft::analysis
