// Decides an If by what comes after it. PyTorch writes `squeeze(dim)` as an If whose branches
// differ in rank, and the next layer mostly takes only one of them. Facts are about the runs that
// end without an error, and those all take the other branch.

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ops/op_info.h"

namespace regraft::analysis {
namespace {

/// Its rank, if that is known, and how many of its sizes and elements are constants.
std::ptrdiff_t count_known(const Fact& fact) {
  if (!fact.type.shape) return 0;
  return 1 + std::ranges::count_if(*fact.type.shape, &Dim::is_constant) +
         (fact.contents ? std::ranges::count_if(*fact.contents, &Dim::is_constant) : 0);
}

Truth is_empty(const Fact& fact, Dims& dims) {
  return fact.type.shape ? dims.equal(dims.product(*fact.type.shape), 0) : std::nullopt;
}

/// ONNX Runtime runs many nodes that ONNX's inference refuses: a vector for a scalar or for a
/// matrix, one element or a shape in any rank, an empty tensor that fits nothing.
bool may_be_tolerated(const Fact& fact) {
  const auto is_one = [](Dim dim) { return dim == 1; };
  return fact.rank() < 2 || fact.contents || std::ranges::all_of(*fact.type.shape, is_one);
}

}  // namespace

/// Follows the runs that take one branch, with the facts that only those runs have.
class Facts::BranchTrial {
 public:
  explicit BranchTrial(Facts& facts) : facts_(facts) {}

  /// Whether every run that comes to this node goes on to one that cannot run.
  bool fails_from(const ir::Node& start) {
    const std::size_t kept = replaced_.size();
    const bool fails = follow(start);
    for (; replaced_.size() > kept; replaced_.pop_back()) {
      auto& [value, fact] = replaced_.back();
      facts_.facts_.set(value->id, std::move(fact));
      --suppositions_[value];
    }
    return fails;
  }

 private:
  bool follow(const ir::Node& start) {
    for (const ir::Node* node = &start; steps_left_-- > 0; node = node->next) {
      if (!node->op) {
        // What follows a loop's body is the body again, or the loop's end.
        const ir::Node* owner = node->graph->owner;
        if (!owner || !owner->is("If")) return false;
        for (std::size_t i = 0; i < node->inputs.size(); ++i)
          suppose(owner->output(i), facts_.of(*node->inputs[i]));
        if (replaced_.empty()) return false;
        node = owner;
      } else if (reads_supposed(*node)) {
        if (node->is("If")) return fails_either_way(*node);
        if (!node->is_opaque() && !node->has_subgraphs() && fails(*node)) return true;
      }
    }
    return false;
  }

  bool fails_either_way(const ir::Node& node) {
    if (const ir::Graph* taken = facts_.taken_branch(node))
      return fails_from(*taken->results->next);
    const ir::Graph* yes = node.subgraph("then_branch");
    const ir::Graph* no = node.subgraph("else_branch");
    return yes && no && fails_from(*yes->results->next) && fails_from(*no->results->next);
  }

  bool fails(const ir::Node& node) {
    std::string error;
    std::vector<Fact> outputs = facts_.infer(node, error);
    if (error.empty()) {
      for (std::size_t i = 0; i < outputs.size(); ++i)
        suppose(node.outputs[i], std::move(outputs[i]));
      return false;
    }
    const auto is_excuse = [&](const ir::Value* input) {
      if (!input) return false;
      const Fact& fact = facts_.of(*input);
      return is_empty(fact, facts_.dims_).value_or(ops::has(node, ops::kSkipsEmpty)) ||
             (is_supposed(*input) && may_be_tolerated(fact));
    };
    return facts_.contradiction(node).empty() && std::ranges::none_of(node.inputs, is_excuse) &&
           is_live(node);
  }

  void suppose(const ir::Value* value, Fact fact) {
    if (!value || count_known(fact) <= count_known(facts_.of(*value))) return;
    for (Dim& dim : *fact.type.shape) {
      if (!dim.is_known()) dim = facts_.dims_.fresh(Dims::Origin::Inner);
    }
    replaced_.emplace_back(value, facts_.facts_.exchange(value->id, std::move(fact)));
    ++suppositions_[value];
  }

  bool is_supposed(const ir::Value& value) const {
    const auto found = suppositions_.find(&value);
    return found != suppositions_.end() && found->second > 0;
  }

  bool reads_supposed(const ir::Node& node) const {
    bool reads_one = false;
    ir::for_each_dependency(node, [&](const ir::Value& value) { reads_one |= is_supposed(value); });
    return reads_one;
  }

  static bool is_live(const ir::Node& node) {
    return !dead_nodes(*node.graph).contains(&node) &&
           (!node.graph->owner || is_live(*node.graph->owner));
  }

  Facts& facts_;
  int steps_left_ = 1024;
  /// The facts to put back, and how often each value is among them.
  std::vector<std::pair<const ir::Value*, Fact>> replaced_;
  absl::flat_hash_map<const ir::Value*, int> suppositions_;
};

void Facts::decide_by_failure(const ir::Node& node) {
  const ir::Graph* yes = node.subgraph("then_branch");
  const ir::Graph* no = node.subgraph("else_branch");
  if (!yes || !no || taken_branch(node)) return;
  const bool is_false = BranchTrial(*this).fails_from(*yes->results);
  const bool is_true = BranchTrial(*this).fails_from(*no->results);
  if (is_false == is_true) return;
  decided_by_failure_[&node] = is_true;
  invalidate(node);
}

}  // namespace regraft::analysis
