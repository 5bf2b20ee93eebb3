// The elements of the small integer and boolean tensors in which exporters compute shapes.

#include <algorithm>
#include <array>
#include <utility>

#include "graph/facts/transfer.h"

namespace regraft::analysis {
namespace {

using Contents = std::vector<Dim>;

/// Whether the result is a tensor whose elements are worth following; if so, how many it has.
std::optional<std::size_t> tracked_size(const Fact& fact) {
  if (!ir::is_integer(fact.type.dtype) && fact.type.dtype != ir::DType::Bool) return std::nullopt;
  const auto shape = fact.static_shape();
  const auto count = shape ? ir::element_count(*shape) : std::nullopt;
  if (!count || *count > kMostTrackedElements) return std::nullopt;
  return *count;
}

std::size_t result_size(const Transfer& t) { return tracked_size(t.outputs[0]).value_or(0); }
void set(const Transfer& t, Contents contents) { t.outputs[0].contents = std::move(contents); }

Dim from_truth(Truth truth) { return truth ? Dim(*truth ? 1 : 0) : Dim(); }
void same_elements(const Transfer& t) {
  if (t.contents(0)) set(t, *t.contents(0));
}

void shape(const Transfer& t) {
  if (!t.shape(0)) return;
  const std::int64_t rank = std::ssize(*t.shape(0));
  const auto clamp = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + rank : index, 0, rank);
  };
  const std::int64_t start = clamp(t.node.integer("start", 0));
  const std::int64_t end = std::max(start, clamp(t.node.integer("end", rank)));
  set(t, {t.shape(0)->begin() + start, t.shape(0)->begin() + end});
}

void size(const Transfer& t) {
  if (t.shape(0)) set(t, {t.dims.product(*t.shape(0))});
}

bool is_vector(const Transfer& t, std::size_t input) {
  return t.contents(input) && t.shape(input)->size() == 1;
}

void gather(const Transfer& t) {
  if (!is_vector(t, 0) || !t.contents(1)) return;
  Contents taken;
  for (const Dim index : *t.contents(1)) {
    const auto place = normalize_axis(index, t.contents(0)->size());
    if (!place) return;
    taken.push_back((*t.contents(0))[*place]);
  }
  set(t, std::move(taken));
}

void slice_elements(const Transfer& t) {
  const auto ranges = is_vector(t, 0) ? slice_ranges(t) : std::nullopt;
  if (!ranges || ranges->size() != 1) return;
  const auto [axis, first, count, step] = ranges->front();
  if (!first.is_constant() || !count.is_constant()) return;
  Contents taken;
  for (std::int64_t i = 0; i < count.value(); ++i)
    taken.push_back((*t.contents(0))[first.value() + (i * step.value())]);
  set(t, std::move(taken));
}

void concat_elements(const Transfer& t) {
  if (normalize_axis(t.node.integer("axis", 0), t.outputs[0].type.shape->size()) != 0) return;
  Contents joined;
  for (std::size_t i = 0; i < t.node.inputs.size(); ++i) {
    const Contents piece =
        t.contents(i) ? *t.contents(i) : Contents(tracked_size(*t.input(i)).value_or(0));
    joined.insert(joined.end(), piece.begin(), piece.end());
  }
  set(t, std::move(joined));
}

void range_elements(const Transfer& t) {
  if (!t.contents(0) || !t.contents(2) || t.contents(0)->size() != 1 || t.contents(2)->size() != 1)
    return;
  Contents steps;
  for (Dim next = t.contents(0)->front(); steps.size() < result_size(t);
       next = t.dims.add(next, t.contents(2)->front())) {
    steps.push_back(next);
  }
  set(t, std::move(steps));
}

void constant_of_shape_elements(const Transfer& t) {
  const ir::Attribute* value = t.node.attribute("value");
  if (!value || !value->single<ir::TensorRef>()) return;
  const Fact fill = Fact::of(value->single<ir::TensorRef>());
  if (fill.contents && fill.contents->size() == 1)
    set(t, Contents(result_size(t), fill.contents->front()));
}

void reduce_prod(const Transfer& t) {
  if (is_vector(t, 0) && t.node.integer("noop_with_empty_axes", 0) == 0)
    set(t, {t.dims.product(*t.contents(0))});
}

/// Applies `function` to the elements at each place, where the first `Arity` inputs each have one
/// element, or as many as the result.
template <std::size_t Arity, typename Function>
void elementwise(const Transfer& t, Function function) {
  Contents result(result_size(t));
  for (std::size_t place = 0; place < result.size(); ++place) {
    std::array<Dim, Arity> operands;
    for (std::size_t i = 0; i < Arity; ++i) {
      const Contents* input = t.contents(i);
      if (!input || (input->size() != 1 && input->size() != result.size())) return;
      operands[i] = (*input)[input->size() == 1 ? 0 : place];
    }
    result[place] = std::apply(function, operands);
  }
  set(t, std::move(result));
}

template <Dim (Dims::*Operation)(Dim, Dim)>
void arithmetic(const Transfer& t) {
  if (t.node.inputs.size() == 2)
    elementwise<2>(t, [&](Dim a, Dim b) { return (t.dims.*Operation)(a, b); });
}

/// ONNX's Div, and its Mod with `fmod`, round toward zero: Python's only where no sign is involved.
template <Dim (Dims::*Operation)(Dim, Dim)>
void unsigned_arithmetic(const Transfer& t) {
  elementwise<2>(t, [&](Dim a, Dim b) {
    return t.dims.bounds(a).low >= 0 && t.dims.bounds(b).low >= 0 ? (t.dims.*Operation)(a, b)
                                                                  : Dim();
  });
}

template <bool Swapped, bool Negated>
void ordering(const Transfer& t) {
  elementwise<2>(t, [&](Dim a, Dim b) {
    const Truth at_most = Swapped ? t.dims.at_most(b, a) : t.dims.at_most(a, b);
    return from_truth(Negated ? negate(at_most) : at_most);
  });
}

void equal(const Transfer& t) {
  elementwise<2>(t, [&](Dim a, Dim b) { return from_truth(t.dims.equal(a, b)); });
}

void where(const Transfer& t) {
  elementwise<3>(t, [](Dim condition, Dim yes, Dim no) {
    if (condition.is_constant()) return condition == 0 ? no : yes;
    return yes == no ? yes : Dim();
  });
}

void cast(const Transfer& t) {
  const bool to_bool = t.outputs[0].type.dtype == ir::DType::Bool;
  elementwise<1>(t, [&](Dim a) { return to_bool ? from_truth(negate(t.dims.equal(a, 0))) : a; });
}

void expand_elements(const Transfer& t) {
  elementwise<1>(t, [](Dim a) { return a; });
}
void negative(const Transfer& t) {
  elementwise<1>(t, [&](Dim a) { return t.dims.multiply(a, -1); });
}
void logical_not(const Transfer& t) {
  elementwise<1>(t, [&](Dim a) { return t.dims.subtract(1, a); });
}

void absolute(const Transfer& t) {
  elementwise<1>(t, [&](Dim a) { return t.dims.max(a, t.dims.multiply(a, -1)); });
}

constexpr auto kContentRules = std::to_array<TransferRule>({
    {"Abs", absolute},
    {"Add", arithmetic<&Dims::add>},
    {"And", arithmetic<&Dims::min>},
    {"Cast", cast},
    {"Concat", concat_elements},
    {"ConstantOfShape", constant_of_shape_elements},
    {"Div", unsigned_arithmetic<&Dims::floor_divide>},
    {"Equal", equal},
    {"Expand", expand_elements},
    {"Flatten", same_elements},
    {"Gather", gather},
    {"Greater", ordering<false, true>},
    {"GreaterOrEqual", ordering<true, false>},
    {"Identity", same_elements},
    {"Less", ordering<true, true>},
    {"LessOrEqual", ordering<false, false>},
    {"Max", arithmetic<&Dims::max>},
    {"Min", arithmetic<&Dims::min>},
    {"Mod", unsigned_arithmetic<&Dims::modulo>},
    {"Mul", arithmetic<&Dims::multiply>},
    {"Neg", negative},
    {"Not", logical_not},
    {"Or", arithmetic<&Dims::max>},
    {"Range", range_elements},
    {"ReduceProd", reduce_prod},
    {"Reshape", same_elements},
    {"Shape", shape},
    {"Size", size},
    {"Slice", slice_elements},
    {"Squeeze", same_elements},
    {"Sub", arithmetic<&Dims::subtract>},
    {"Unsqueeze", same_elements},
    {"Where", where},
});

}  // namespace

void track_contents(const Transfer& transfer) {
  Fact& result = transfer.outputs[0];
  const std::optional<std::size_t> count = tracked_size(result);
  if (!count) return;
  dispatch(kContentRules, transfer);
  if (result.contents && result.contents->size() != *count) result.contents.reset();
  if (!result.contents) return;
  // What may not fit the element type may have wrapped around.
  const auto [lowest, highest] = ir::integer_range(result.type.dtype);
  for (Dim& element : *result.contents) {
    const Bounds bounds = transfer.dims.bounds(element);
    if (bounds.low < lowest || std::cmp_greater(bounds.high, highest) ||
        transfer.dims.may_overflow(element)) {
      element = Dim();
    }
  }
}

}  // namespace regraft::analysis
