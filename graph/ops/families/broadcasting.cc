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

constexpr std::initializer_list<OpsetChange> kStartsToBroadcast{
    {8, same_shapes, OpsetChange::Kind::Limit}};
constexpr Traits kSymmetric = kBroadcasting | kCommutative;
constexpr Traits kBasicArithmetic = kCheckOverflow | kWrapsIntegers | kIeee;

constexpr OpInfo tracked(std::string_view type, Traits traits, void (*contents)(const Transfer&)) {
  return {.type = type, .traits = traits, .contents = contents};
}

constexpr OpInfo variadic(std::string_view type, void (*contents)(const Transfer&) = nullptr) {
  return {.type = type,
          .traits = kSymmetric,
          .broadcasts_since = 8,
          .contents = contents,
          .changes = kStartsToBroadcast};
}

constexpr OpInfo kOps[] = {
    tracked("Add", kSymmetric | kBasicArithmetic, arithmetic<&Dims::add>),
    tracked("Sub", kBroadcasting | kBasicArithmetic, arithmetic<&Dims::subtract>),
    tracked("Mul", kSymmetric | kBasicArithmetic | kCheckUnderflow, arithmetic<&Dims::multiply>),
    {.type = "Div",
     .traits = kBroadcasting | kCheckOverflow | kCheckUnderflow | kIeee | kDivides,
     .operands = {{"B", kCount}},
     .contents = unsigned_arithmetic<&Dims::floor_divide>,
     .has_pole = div_has_pole},
    {.type = "Mod",
     .traits = kBroadcasting | kStep | kNeedsDigits | kKeepsPrecision | kDivides,
     .operands = {{"B", kCount}},
     .contents = unsigned_arithmetic<&Dims::modulo>},
    {.type = "Pow",
     .traits = kBroadcasting | kWidening | kCheckOverflow | kCheckUnderflow | kWrapsIntegers,
     .has_pole = pow_has_pole},
    variadic("Max", arithmetic<&Dims::max>),
    variadic("Min", arithmetic<&Dims::min>),
    variadic("Sum"),
    variadic("Mean"),
    tracked("Where", kBroadcasting, where_contents),
    tracked("And", kSymmetric, arithmetic<&Dims::min>),
    tracked("Or", kSymmetric, arithmetic<&Dims::max>),
    {"Xor", kSymmetric},
    tracked("Equal", kSymmetric, equal_contents),
    tracked("Less", kBroadcasting, ordering<true, true>),
    tracked("LessOrEqual", kBroadcasting, ordering<false, false>),
    tracked("Greater", kBroadcasting, ordering<false, true>),
    tracked("GreaterOrEqual", kBroadcasting, ordering<true, false>),
    {"BitShift", kBroadcasting},
    {"BitwiseAnd", kSymmetric},
    {"BitwiseOr", kSymmetric},
    {"BitwiseXor", kSymmetric},
    {"StringConcat", kBroadcasting},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::broadcasting
