// What each op requires of its inputs' sizes. Only what ONNX Runtime enforces too is listed: a
// model that breaks the specification and runs there must keep its results.

#include <algorithm>
#include <array>
#include <utility>

#include "graph/facts/transfer.h"
#include "graph/ops/op_traits.h"
#include "graph/sizes/constraints.h"

namespace regraft::analysis {
namespace {

using ir::Shape;

/// What follows for `part` and `whole` from their broadcasting, where one is made from the other.
void require_broadcast_to(Dim part, Dim whole, Constraints& constraints) {
  Dims& dims = constraints.dims();
  const bool cannot_be_one = dims.equal(whole, 1) == false;
  if (cannot_be_one && dims.equal(part, 1) == false) return constraints.require_equal(part, whole);
  if (cannot_be_one) return constraints.require_equal(dims.broadcast(part, whole), whole);
  if (!part.is_symbol()) return;
  const auto [kind, operands] = dims.take_apart(part);
  const bool is_clamp = kind == Dims::Kind::Min && operands.size() == 2 && operands[1] == whole &&
                        dims.bounds(operands[0]).low >= 1;
  const bool is_default = kind == Dims::Kind::Or && operands[0] == whole;
  if (!is_clamp && !is_default) return;
  // Where `min(k, n)` or `n or k` is not `n` it is `k`, which broadcasts with that `n` only as a 1.
  const bool is_whole = dims.bounds(operands[is_clamp ? 0 : 1]).low > 1;
  constraints.require_equal(is_whole ? part : dims.broadcast(part, whole), whole);
  if (is_whole && is_default) constraints.require_positive(whole);
}

void require_broadcast(std::span<const Dim> a, std::span<const Dim> b, Constraints& constraints) {
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Dim left = a[a.size() - back];
    const Dim right = b[b.size() - back];
    if (left == right || left == 1 || right == 1) continue;
    require_broadcast_to(left, right, constraints);
    require_broadcast_to(right, left, constraints);
  }
}

void inputs_broadcast(const Transfer& t, Constraints& constraints) {
  Shape so_far;
  for (std::size_t i = 0; i < t.node.inputs.size() && t.shape(i); ++i) {
    require_broadcast(so_far, *t.shape(i), constraints);
    so_far = t.dims.broadcast(so_far, *t.shape(i));
  }
}

void target_broadcasts(const Transfer& t, Constraints& constraints) {
  if (t.shape(0) && t.contents(1)) require_broadcast(*t.shape(0), *t.contents(1), constraints);
}

void inner_sizes_agree(const Transfer& t, Constraints& constraints) {
  if (!t.shape(0) || !t.shape(1) || t.shape(0)->empty() || t.shape(1)->empty()) return;
  const std::span<const Dim> a = *t.shape(0);
  const std::span<const Dim> b = *t.shape(1);
  const bool turns_a = a.size() == 2 && t.node.integer("transA", 0) != 0;
  const bool turns_b = b.size() == 1 || t.node.integer("transB", 0) != 0;
  constraints.require_equal(turns_a ? a.front() : a.back(), turns_b ? b.back() : b[b.size() - 2]);
  if (a.size() > 2 && b.size() > 2)
    require_broadcast(a.first(a.size() - 2), b.first(b.size() - 2), constraints);
}

void channels_agree(const Transfer& t, Constraints& constraints) {
  if (!t.shape(0) || !t.shape(1) || t.shape(0)->size() < 2 || t.shape(1)->size() < 2) return;
  constraints.require_equal((*t.shape(0))[1],
                            t.dims.multiply((*t.shape(1))[1], t.node.integer("group", 1)));
}

/// ONNX Runtime does not look at an empty part, so one that may add nothing is left out.
void other_axes_agree(const Transfer& t, Constraints& constraints) {
  const std::optional<Shape>& result = t.outputs[0].type.shape;
  const auto axis =
      result ? normalize_axis(t.node.integer("axis", 0), result->size()) : std::nullopt;
  for (std::size_t i = 0; axis && i < t.node.inputs.size(); ++i) {
    const Shape* part = t.shape(i);
    if (!part || part->size() != result->size() || !constraints.is_positive((*part)[*axis]))
      continue;
    for (std::size_t other = 0; other < part->size(); ++other) {
      if (other != *axis) constraints.require_equal((*part)[other], (*result)[other]);
    }
  }
}

void count_is_kept(const Transfer& t, Constraints& constraints) {
  if (!t.outputs[0].type.shape) return;
  Shape result = *t.outputs[0].type.shape;
  const Dim count = t.shape(0) ? t.dims.product(*t.shape(0)) : Dim();
  const std::vector<Dim>* target = t.contents(1);
  if (!target || target->size() != result.size() || std::ranges::count(*target, Dim(-1)) != 1)
    return constraints.require_equal(count, t.dims.product(result));

  // Beside a 0, nothing says what a -1 is. Under `allowzero`, ONNX Runtime 1.32 cancels the zeros.
  const Dim left_over =
      std::exchange(result[std::ranges::find(*target, Dim(-1)) - target->begin()], 1);
  const Dim others = t.dims.product(result);
  if (t.node.integer("allowzero", 0) == 0) constraints.require_positive(others);
  if (!count.is_known() || !others.is_known()) return;
  const auto [whole, known] = t.dims.cancel(count, others);
  constraints.require_exact(left_over, whole, known);
}

void parts_add_up(const Transfer& t, Constraints& constraints) {
  const auto axis =
      t.shape(0) ? normalize_axis(t.node.integer("axis", 0), t.shape(0)->size()) : std::nullopt;
  const Transfer::List sizes = t.operand("split");
  if (!axis || !sizes || sizes->empty()) return;
  Dim total = 0;
  for (const Dim size : *sizes) total = t.dims.add(total, size);
  constraints.require_equal((*t.shape(0))[*axis], total);
}

void squeezed_axes_are_one(const Transfer& t, Constraints& constraints) {
  const Transfer::List axes = t.operand("axes");
  if (!t.shape(0) || !axes) return;
  for (const Dim written : *axes) {
    if (const auto axis = normalize_axis(written, t.shape(0)->size()))
      constraints.require_equal((*t.shape(0))[*axis], 1);
  }
}

struct Precondition {
  std::string_view type;
  void (*require)(const Transfer&, Constraints&);
};

constexpr auto kPreconditions = std::to_array<Precondition>({
    {"Concat", other_axes_agree},
    {"Conv", channels_agree},
    {"Expand", target_broadcasts},
    {"Gemm", inner_sizes_agree},
    {"MatMul", inner_sizes_agree},
    {"Reshape", count_is_kept},
    {"Split", parts_add_up},
    {"Squeeze", squeezed_axes_are_one},
});

}  // namespace

void require_preconditions(const Transfer& transfer, Constraints& constraints) {
  if (is_broadcasting(transfer.node)) return inputs_broadcast(transfer, constraints);
  const auto* found = std::ranges::find(kPreconditions, std::string_view(transfer.node.op->type),
                                        &Precondition::type);
  if (found != kPreconditions.end()) found->require(transfer, constraints);
}

}  // namespace regraft::analysis
