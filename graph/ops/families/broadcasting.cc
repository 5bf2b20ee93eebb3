// Arithmetic, comparisons and logic, on inputs that broadcast to one another.

#include "graph/ops/families/family.h"

namespace regraft::ops::broadcasting {
namespace {

template <Dim (Dims::*Operation)(Dim, Dim)>
void arithmetic(const Transfer& t) {
  if (t.node.inputs.size() == 2)
    map_contents<2>(t, [&](Dim a, Dim b) { return (t.dims.*Operation)(a, b); });
}

/// ONNX's Div, and its Mod with `fmod`, round toward zero: Python's only where no sign is involved.
template <Dim (Dims::*Operation)(Dim, Dim)>
void unsigned_arithmetic(const Transfer& t) {
  map_contents<2>(t, [&](Dim a, Dim b) {
    return t.dims.bounds(a).low >= 0 && t.dims.bounds(b).low >= 0 ? (t.dims.*Operation)(a, b)
                                                                  : Dim();
  });
}

template <bool Swapped, bool Negated>
void ordering(const Transfer& t) {
  map_contents<2>(t, [&](Dim a, Dim b) {
    const Truth at_most = Swapped ? t.dims.at_most(b, a) : t.dims.at_most(a, b);
    return from_truth(Negated ? negate(at_most) : at_most);
  });
}

void equal_contents(const Transfer& t) {
  map_contents<2>(t, [&](Dim a, Dim b) { return from_truth(t.dims.equal(a, b)); });
}

void where_contents(const Transfer& t) {
  map_contents<3>(t, [](Dim condition, Dim yes, Dim no) {
    if (condition.is_constant()) return condition == 0 ? no : yes;
    return yes == no ? yes : Dim();
  });
}

Bounds sum_bounds(const Bounding& b) { return unless_wrapped(b[0] + b[1]); }
Bounds difference_bounds(const Bounding& b) { return unless_wrapped(b[0] + -b[1]); }
Bounds product_bounds(const Bounding& b) { return unless_wrapped(b[0] * b[1]); }
Bounds where_bounds(const Bounding& b) { return hull(b[1], b[2]); }

Bounds quotient_bounds(const Bounding& b) {
  if (b[0].low < 0 || b[1].low < 0) return unless_wrapped(b[0] * Bounds{-1, 1});
  return {0, b[0].high / std::max<std::int64_t>(b[1].low, 1)};
}

Bounds remainder_bounds(const Bounding& b) {
  if (!b[1].is_finite()) return {};
  const std::int64_t most = std::max<std::int64_t>({-b[1].low, b[1].high, 1}) - 1;
  const Bounds gives_sign = b[b.node.integer("fmod", 0) != 0 ? 0 : 1];
  return {gives_sign.low < 0 ? -most : 0, most};
}

template <Bounds (*Pick)(Bounds, Bounds)>
Bounds extreme_bounds(const Bounding& b) {
  Bounds best = b[0];
  for (std::size_t i = 1; i < b.node.inputs.size(); ++i) best = Pick(best, b[i]);
  return best;
}

/// An integer wraps around, as it does in the runtime.
template <typename Operation>
struct Wrapping {
  template <typename T>
  auto operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return Operation()(static_cast<std::make_unsigned_t<T>>(a),
                         static_cast<std::make_unsigned_t<T>>(b));
    } else {
      return Operation()(a, b);
    }
  }
};

template <typename Operation>
Folded fold_arithmetic(const Fold& f) {
  return with_number_type(
      f.dtype(0), [&]<typename T>(T) { return map_elements<Wrapping<Operation>, T, T, T>(f); });
}

template <typename Comparison>
Folded fold_comparison(const Fold& f) {
  return with_number_type(f.dtype(0),
                          [&]<typename T>(T) { return map_elements<Comparison, bool, T, T>(f); });
}

Folded fold_div(const Fold& f) {
  return with_float_type(f.dtype(0),
                         [&]<typename T>(T) { return map_elements<std::divides<>, T, T, T>(f); });
}

/// Only of two scalars, as in the scale of an attention. The runtime multiplies some powers out.
Folded fold_pow(const Fold& f) {
  if (f.dtype(0) != f.dtype(1) || f.tensor(0).size() != 1 || f.tensor(1).size() != 1) return {};
  const double exponent = ir::to_double(ir::Elements(f.tensor(1))[0]);
  if (exponent == 2 || exponent == 3) return {};
  using Power = decltype([](auto base, auto power) { return std::pow(base, power); });
  return with_float_type(f.dtype(0),
                         [&]<typename T>(T) { return map_elements<Power, T, T, T>(f); });
}

/// The runtime's Where may lose the sign of a zero.
Folded fold_where(const Fold& f) {
  const auto is_minus_zero = [](double value) { return value == 0 && std::signbit(value); };
  if (ir::is_float(f.dtype(1)) && !(lacks(f, 1, is_minus_zero) && lacks(f, 2, is_minus_zero)))
    return {};
  using Select = decltype([](char condition, auto yes, auto no) { return condition ? yes : no; });
  return with_number_type(f.dtype(1),
                          [&]<typename T>(T) { return map_elements<Select, T, char, T, T>(f); });
}

bool div_has_pole(const ir::Node& /*node*/, std::size_t input, const FactTable& /*facts*/) {
  return input == 1;
}

bool pow_has_pole(const ir::Node& node, std::size_t input, const FactTable& facts) {
  if (input != 0) return false;
  const ir::Tensor* power = node.input(1) ? facts.of(*node.input(1)).constant.get() : nullptr;
  if (!power || power->size() != 1) return true;
  const double exponent = ir::to_double(ir::Elements(*power)[0]);
  return exponent < 0 || exponent != std::floor(exponent);
}

void same_shapes(Conversion& c) {
  for (std::size_t i = 1; i < c.node.inputs.size() && !c.goes_up(); ++i) {
    c.require(c.required(i).type.shape && c.required(i).type.shape == c.required(0).type.shape,
              "broadcasting in " + c.node.op->type);
  }
}

void floored_mod_of_integers(Conversion& c) {
  c.require(
      c.goes_up() || c.node.integer("fmod", 0) != 0 || ir::is_integer(c.required(0).type.dtype),
      "Mod of floats with the sign of the divisor");
}

/// Before opset 28, nothing says what comes of shifting by the whole width or more.
void shifts_within_width(Conversion& c) {
  if (c.goes_up()) return;
  const ir::TensorRef shifts = c.required(1).tensor();
  bool are_within = shifts && ir::is_integer(shifts->dtype);
  if (are_within) {
    const ir::Elements elements(*shifts);
    for (std::int64_t i = 0; i < elements.size(); ++i)
      are_within &= ir::to_double(elements[i]) < ir::info(shifts->dtype).bits;
  }
  c.require(are_within, "BitShift by what may be the whole width or more");
}

constexpr std::initializer_list<OpsetChange> kStartsToBroadcast{
    {8, same_shapes, OpsetChange::Kind::Limit}};
constexpr Traits kSymmetric = kBroadcasting | kCommutative;
constexpr Traits kBasicArithmetic = kCheckOverflow | kWrapsIntegers | kIeee;

constexpr OpInfo tracked(std::string_view type, Traits traits, void (*contents)(const Transfer&),
                         Folded (*fold)(const Fold&) = nullptr,
                         Bounds (*bounds)(const Bounding&) = nullptr) {
  return {.type = type, .traits = traits, .contents = contents, .bounds = bounds, .fold = fold};
}

constexpr OpInfo variadic(std::string_view type, void (*contents)(const Transfer&) = nullptr,
                          Bounds (*bounds)(const Bounding&) = nullptr) {
  return {.type = type,
          .traits = kSymmetric,
          .broadcasts_since = 8,
          .contents = contents,
          .bounds = bounds,
          .changes = kStartsToBroadcast};
}

constexpr OpInfo kOps[] = {
    tracked("Add", kSymmetric | kBasicArithmetic, arithmetic<&Dims::add>,
            fold_arithmetic<std::plus<>>, sum_bounds),
    tracked("Sub", kBroadcasting | kBasicArithmetic, arithmetic<&Dims::subtract>,
            fold_arithmetic<std::minus<>>, difference_bounds),
    tracked("Mul", kSymmetric | kBasicArithmetic | kCheckUnderflow, arithmetic<&Dims::multiply>,
            fold_arithmetic<std::multiplies<>>, product_bounds),
    {.type = "Div",
     .traits = kBroadcasting | kCheckOverflow | kCheckUnderflow | kIeee | kDivides,
     .operands = {{"B", kCount}},
     .contents = unsigned_arithmetic<&Dims::floor_divide>,
     .bounds = quotient_bounds,
     .fold = fold_div,
     .has_pole = div_has_pole},
    {.type = "Mod",
     .traits = kBroadcasting | kStep | kNeedsDigits | kKeepsPrecision | kDivides,
     .operands = {{"B", kCount}},
     .contents = unsigned_arithmetic<&Dims::modulo>,
     .bounds = remainder_bounds,
     .changes = {{28, floored_mod_of_integers, OpsetChange::Kind::Limit}}},
    {.type = "Pow",
     .traits = kBroadcasting | kWidening | kCheckOverflow | kCheckUnderflow | kWrapsIntegers,
     .fold = fold_pow,
     .has_pole = pow_has_pole},
    variadic("Max", arithmetic<&Dims::max>, extreme_bounds<analysis::larger>),
    variadic("Min", arithmetic<&Dims::min>, extreme_bounds<analysis::smaller>),
    variadic("Sum"),
    variadic("Mean"),
    tracked("Where", kBroadcasting | kIeee, where_contents, fold_where, where_bounds),
    tracked("And", kSymmetric | kIeee, arithmetic<&Dims::min>),
    tracked("Or", kSymmetric | kIeee, arithmetic<&Dims::max>),
    {"Xor", kSymmetric},
    tracked("Equal", kSymmetric | kIeee, equal_contents, fold_comparison<std::equal_to<>>),
    tracked("Less", kBroadcasting | kIeee, ordering<true, true>, fold_comparison<std::less<>>),
    tracked("LessOrEqual", kBroadcasting | kIeee, ordering<false, false>,
            fold_comparison<std::less_equal<>>),
    tracked("Greater", kBroadcasting | kIeee, ordering<false, true>,
            fold_comparison<std::greater<>>),
    tracked("GreaterOrEqual", kBroadcasting | kIeee, ordering<true, false>,
            fold_comparison<std::greater_equal<>>),
    {.type = "BitShift",
     .traits = kBroadcasting,
     .changes = {{28, shifts_within_width, OpsetChange::Kind::Limit}}},
    {"BitwiseAnd", kSymmetric},
    {"BitwiseOr", kSymmetric},
    {"BitwiseXor", kSymmetric},
    {"StringConcat", kBroadcasting},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::broadcasting
