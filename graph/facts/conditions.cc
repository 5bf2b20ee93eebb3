#include "graph/facts/conditions.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "graph/ops/op_info.h"

namespace regraft::analysis {
namespace {

/// How many nodes lie between a condition and the farthest comparison that is looked at.
constexpr int kDeepestCondition = 8;

/// A comparison of sizes, with all its terms on one side.
struct Comparison {
  enum class Kind : std::uint8_t { Zero, NotZero, Positive };
  Kind kind;
  Dim dim;

  Comparison negated(Dims& dims) const {
    if (kind == Kind::Positive) return {kind, dims.subtract(1, dim)};
    return {kind == Kind::Zero ? Kind::NotZero : Kind::Zero, dim};
  }

  /// A size that is not 0 is positive.
  Comparison sharpened(Dims& dims) const {
    for (const Dim side : {dim, dims.multiply(dim, -1)}) {
      if (kind == Kind::NotZero && side.is_known() && dims.bounds(side).low >= 0)
        return {Kind::Positive, side};
    }
    return *this;
  }

  bool implies(const Comparison& other, Dims& dims) const {
    const auto holds_of = [&](Dim side) {
      if (kind == Kind::Positive)
        return other.kind != Kind::Zero && dims.at_most(dim, side) == true;
      if (kind == other.kind) return dim == side;
      return kind == Kind::Zero && (dims.at_most(1, dims.subtract(side, dim)) == true ||
                                    dims.at_most(1, dims.add(side, dim)) == true);
    };
    return holds_of(other.dim) ||
           (other.kind != Kind::Positive && holds_of(dims.multiply(other.dim, -1)));
  }
};

/// What it means for the node's result to be true, if it compares sizes.
std::optional<Comparison> comparison_by(const ir::Node& node, FactTable& facts) {
  using enum Comparison::Kind;
  Dims& dims = facts.dims();
  const Dim left = facts.of(*node.input(0)).element();
  const Dim excess =
      node.input(1) ? dims.subtract(left, facts.of(*node.input(1)).element()) : Dim();
  if (left.is_known() && ops::has(node, ops::kCast)) return Comparison{NotZero, left};
  if (!excess.is_known()) return std::nullopt;
  if (node.is("Equal")) return Comparison{Zero, excess};
  if (node.is("Greater")) return Comparison{Positive, excess};
  if (node.is("GreaterOrEqual")) return Comparison{Positive, dims.add(excess, 1)};
  if (node.is("Less")) return Comparison{Positive, dims.subtract(0, excess)};
  if (node.is("LessOrEqual")) return Comparison{Positive, dims.subtract(1, excess)};
  return std::nullopt;
}

/// Whether both are the same function of the same values.
bool are_twins(const ir::Value& a, const ir::Value& b) {
  if (&a == &b) return true;
  return a.producer && b.producer && a.producer->op == b.producer->op &&
         ops::is_broadcasting(*a.producer) && a.producer->inputs == b.producer->inputs;
}

/// The conditions that are known at some place, taken apart.
class Assumptions {
 public:
  explicit Assumptions(FactTable& facts) : facts_(facts), dims_(facts.dims()) {}

  const std::vector<Comparison>& comparisons() const { return comparisons_; }

  void enter(const ir::Graph& graph) {
    const ir::Node* owner = graph.owner;
    if (owner && owner->is("If") && owner->input(0))
      assume(*owner->input(0), &graph == owner->subgraph("then_branch"), 0);
  }

  Truth truth_of(const ir::Value& condition, int depth = 0) {
    if (values_.empty()) return std::nullopt;
    if (const Dim known = facts_.of(condition).element(); known.is_constant()) return known != 0;
    for (const auto& [value, truth] : values_) {
      if (are_twins(*value, condition)) return truth;
    }
    const ir::Node* node = maker_of(condition, depth);
    if (!node) return std::nullopt;
    const auto operand = [&](std::size_t index) {
      return node->input(index) ? truth_of(*node->input(index), depth + 1) : std::nullopt;
    };
    if (passes_on(*node)) return operand(0);
    if (node->is("Not")) return negate(operand(0));
    if (node->is("And") || node->is("Or")) {
      const bool decisive = node->is("Or");
      const Truth left = operand(0);
      const Truth right = operand(1);
      if (left == decisive || right == decisive) return decisive;
      return left && right ? left : std::nullopt;
    }
    const std::optional<Comparison> asked = comparison_by(*node, facts_);
    if (asked && proves(*asked)) return true;
    return asked && proves(asked->negated(dims_)) ? Truth(false) : std::nullopt;
  }

 private:
  static const ir::Node* maker_of(const ir::Value& condition, int depth) {
    const ir::Node* node = condition.producer;
    return node && !node->is_opaque() && node->input(0) && depth < kDeepestCondition ? node
                                                                                     : nullptr;
  }

  bool passes_on(const ir::Node& node) const {
    return ops::has(node, ops::kReshaping | ops::kCast) &&
           facts_.of(*node.input(0)).type.dtype == ir::DType::Bool;
  }

  void assume(const ir::Value& condition, bool truth, int depth) {
    values_.emplace_back(&condition, truth);
    const ir::Node* node = maker_of(condition, depth);
    if (!node) return;
    if (passes_on(*node) || node->is("Not")) {
      assume(*node->input(0), truth != node->is("Not"), depth + 1);
    } else if (node->is(truth ? "And" : "Or")) {
      for (const ir::Value* operand : node->inputs) {
        if (operand) assume(*operand, truth, depth + 1);
      }
    } else if (const std::optional<Comparison> made = comparison_by(*node, facts_)) {
      comparisons_.push_back((truth ? *made : made->negated(dims_)).sharpened(dims_));
    }
  }

  bool proves(const Comparison& asked) {
    return asked.dim.is_known() && std::ranges::any_of(comparisons_, [&](const Comparison& known) {
             return known.dim.is_known() && known.implies(asked, dims_);
           });
  }

  FactTable& facts_;
  Dims& dims_;
  std::vector<std::pair<const ir::Value*, bool>> values_;
  std::vector<Comparison> comparisons_;
};

}  // namespace

Truth truth_inside(const ir::Value& condition, const ir::Graph& graph, FactTable& facts) {
  Assumptions assumptions(facts);
  for (const ir::Graph* each = &graph; each; each = each->parent()) assumptions.enter(*each);
  return assumptions.truth_of(condition);
}

void require_condition_of(const ir::Graph& graph, FactTable& facts, Constraints& constraints) {
  Assumptions assumptions(facts);
  assumptions.enter(graph);
  for (const auto& [kind, dim] : assumptions.comparisons()) {
    if (kind == Comparison::Kind::Zero) constraints.require_equal(dim, 0);
    if (kind != Comparison::Kind::Positive || !dim.is_known()) continue;
    constraints.require_positive(dim);
    // `n < 1` leaves a size only one value.
    if (facts.dims().bounds(dim).high == 1) constraints.require_equal(dim, 1);
  }
}

}  // namespace regraft::analysis
