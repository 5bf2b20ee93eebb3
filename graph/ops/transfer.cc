#include "graph/ops/transfer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/sizes/constraints.h"

namespace regraft::ops {
namespace {

using analysis::kMostTrackedElements;
using ir::Shape;

/// Some of ONNX's inference functions, such as Attention's, compute with a symbol as if it were 0.
void forget_made_up_zeros(const Transfer& t) {
  for (Fact& output : t.outputs) {
    if (!output.type.shape || std::ranges::count(*output.type.shape, Dim(0)) == 0) continue;
    if (t.any_input_size([](Dim dim) { return dim.is_symbol(); }) &&
        !t.any_input_size([](Dim dim) { return dim == 0; })) {
      std::ranges::replace(*output.type.shape, Dim(0), Dim());
    }
  }
}

void broadcast_shape(const Transfer& t) {
  Shape shape;
  for (std::size_t i = 0; i < t.node.inputs.size(); ++i) {
    if (!t.shape(i)) return;
    shape = t.dims.broadcast(shape, *t.shape(i));
  }
  t.set_shape(std::move(shape));
}

void track_contents(const Transfer& t) {
  Fact& result = t.outputs[0];
  const std::optional<std::size_t> count = tracked_size(result);
  if (!count) return;
  info_of(*t.node.op).contents(t);
  if (result.contents && result.contents->size() != *count) result.contents.reset();
  if (!result.contents) return;
  // What may not fit the element type may have wrapped around.
  const auto [lowest, highest] = ir::integer_range(result.type.dtype);
  for (Dim& element : *result.contents) {
    const analysis::Bounds bounds = t.dims.bounds(element);
    if (bounds.low < lowest || std::cmp_greater(bounds.high, highest) ||
        t.dims.may_overflow(element)) {
      element = Dim();
    }
  }
}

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

void inputs_broadcast(const Transfer& t, Constraints& constraints) {
  Shape so_far;
  for (std::size_t i = 0; i < t.node.inputs.size() && t.shape(i); ++i) {
    require_broadcast(so_far, *t.shape(i), constraints);
    so_far = t.dims.broadcast(so_far, *t.shape(i));
  }
}

}  // namespace

void Transfer::set_shape(ir::Shape shape, std::size_t output) const {
  ir::Type& type = outputs[output].type;
  for (Dim& dim : shape) dim = dim.is_constant() && dim.value() < 0 ? Dim() : dim;
  type.kind = ir::Type::Kind::Tensor;
  type.shape = std::move(shape);
}

void Transfer::agree_on(std::span<const Dim> sizes, std::size_t first) const {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Shape shape = outputs[i].type.shape.value_or(Shape(first + sizes.size()));
    if (shape.size() != first + sizes.size()) continue;
    for (std::size_t axis = first; const Dim size : sizes) {
      Dim& inferred = shape[axis++];
      inferred = inferred.is_constant() && inferred != size ? Dim() : size;
    }
    set_shape(std::move(shape), i);
  }
}

std::size_t Transfer::result_size() const { return tracked_size(outputs[0]).value_or(0); }

bool Transfer::any_input_size(bool (*holds)(Dim)) const {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (shape(i) && std::ranges::any_of(*shape(i), holds)) return true;
  }
  return false;
}

void refine(const Transfer& t) {
  const OpInfo& info = info_of(*t.node.op);
  forget_made_up_zeros(t);
  if (info.disputed) info.disputed(t);
  if (is_broadcasting(t.node)) broadcast_shape(t);
  if (info.shape) info.shape(t);
  if (info.contents) track_contents(t);
}

void require_preconditions(const Transfer& t, Constraints& constraints) {
  if (is_broadcasting(t.node)) inputs_broadcast(t, constraints);
  if (const auto precondition = info_of(*t.node.op).precondition) precondition(t, constraints);
}

void forget_sizes(const Transfer& t) {
  for (Fact& output : t.outputs) {
    if (output.type.shape) std::ranges::fill(*output.type.shape, Dim());
  }
}

bool is_whole(const Fact* input) {
  if (!input || !input->constant || !ir::Elements::readable(input->type.dtype) ||
      input->constant->size() > kMostTrackedElements) {
    return false;
  }
  const ir::Elements elements(*input->constant);
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const double value = ir::to_double(elements[i]);
    if (std::trunc(value) != value || std::abs(value) > 0x1p24) return false;
  }
  return true;
}

Dim ceil_divide(Dims& dims, Dim a, std::int64_t positive) {
  return dims.floor_divide(dims.add(a, positive - 1), positive);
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

std::optional<std::size_t> tracked_size(const Fact& fact) {
  if (!ir::is_integer(fact.type.dtype) && fact.type.dtype != ir::DType::Bool) return std::nullopt;
  const std::optional<std::int64_t> count = fact.element_count();
  if (!count || *count > kMostTrackedElements) return std::nullopt;
  return *count;
}

}  // namespace regraft::ops
