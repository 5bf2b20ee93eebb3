// Ops that work element by element on one tensor: functions, activations and casts. Also the
// activations that gate a second tensor.

#include "graph/ops/families/family.h"

namespace regraft::ops::unary {
namespace {

void abs_contents(const Transfer& t) {
  map_contents<1>(t, [&](Dim a) { return t.dims.max(a, t.dims.multiply(a, -1)); });
}

void neg_contents(const Transfer& t) {
  map_contents<1>(t, [&](Dim a) { return t.dims.multiply(a, -1); });
}

void not_contents(const Transfer& t) {
  map_contents<1>(t, [&](Dim a) { return t.dims.subtract(1, a); });
}

void cast_contents(const Transfer& t) {
  const bool to_bool = t.outputs[0].type.dtype == ir::DType::Bool;
  map_contents<1>(t, [&](Dim a) { return to_bool ? from_truth(negate(t.dims.equal(a, 0))) : a; });
}

Bounds abs_bounds(const Bounding& b) { return unless_wrapped(larger(larger(b[0], -b[0]), {0, 0})); }
Bounds neg_bounds(const Bounding& b) { return unless_wrapped(-b[0]); }
Bounds relu_bounds(const Bounding& b) { return larger(b[0], {0, 0}); }
Bounds sign_bounds(const Bounding& /*node*/) { return {-1, 1}; }
Bounds cast_bounds(const Bounding& b) { return b[0]; }

Bounds clip_bounds(const Bounding& b) {
  const Bounds raised = b.input(1) ? larger(b[0], b[1]) : b[0];
  return b.input(2) ? smaller(raised, b[2]) : raised;
}

bool infer_cast(const PlainNode& n) {
  const std::int64_t to = n.node.integer("to", 0);
  if (to < 1 || to > std::ssize(ir::all_dtypes())) return false;
  n.outputs[0].dtype = static_cast<ir::DType>(to);
  return n.set_shape(n.shape(0));
}

using IsSet = decltype([](auto value) { return value != 0; });

Folded fold_cast(const Fold& f) {
  const ir::DType to = f.outputs[0].dtype;
  if (f.node.integer("saturate", 1) != 1 || f.node.attribute("round_mode")) return {};
  if (f.dtype(0) == to) return {f.tensor(0).raw()};
  if (to == ir::DType::Bool) {
    return with_number_type(
        f.dtype(0), [&]<typename From>(From) { return map_elements<IsSet, bool, From>(f); });
  }
  // C++ leaves open what becomes of a float that an integer cannot hold.
  const auto may_not_fit = [](double value) {
    return std::isnan(value) || std::abs(value) >= 0x1p31;
  };
  if (ir::is_float(f.dtype(0)) && !ir::is_float(to) && !lacks(f, 0, may_not_fit)) return {};
  return with_number_type(to, [&]<typename To>(To) {
    if (f.dtype(0) == ir::DType::Bool) return map_elements<IsSet, To, char>(f);
    return with_number_type(
        f.dtype(0), [&]<typename From>(From) { return map_elements<std::identity, To, From>(f); });
  });
}

template <typename Function>
Folded fold_floats(const Fold& f) {
  return with_float_type(f.dtype(0),
                         [&]<typename T>(T) { return map_elements<Function, T, T>(f); });
}

using SquareRoot = decltype([](auto value) { return std::sqrt(value); });

AxisRole cast_like_axis(const Axis& a) { return a.index == 0 ? same_axis(a) : AxisRole{Ignored}; }

template <bool Highest>
Datum clip_bound(const NodeFacts& n) {
  const ir::DType dtype = n.input(0) ? n.input(0)->type.dtype : ir::DType::Unknown;
  if (ir::is_float(dtype)) return Real{(Highest ? 1 : -1) * ir::largest_float(dtype), dtype};
  if (!ir::is_integer(dtype)) return Unknown();
  const auto [lowest, highest] = ir::integer_range(dtype);
  if (!Highest) return lowest;
  return std::in_range<std::int64_t>(highest) ? Datum(static_cast<std::int64_t>(highest)) : Datum();
}

/// A bound that was a float32 attribute has to fit the data's own type.
void clip_across_11(Conversion& c) {
  require_float32_operands(c);
  const ir::DType dtype = c.required(0).type.dtype;
  if (!c.goes_up() || !ir::is_float(dtype)) return;
  for (auto& [name, value] : c.keywords) {
    if (const Real* real = value.get<Real>(); real && std::isfinite(real->value))
      value = Real{std::clamp(real->value, -ir::largest_float(dtype), ir::largest_float(dtype))};
  }
}

Datum sample_approximate(const Sample& s) { return s.word({"none", "tanh"}); }
/// By ONNX, the result has the data's shape. The runtime lets the slope widen it.
void prelu_disputed(const Transfer& t) {
  if (!t.shape(0) || !t.shape(1) || t.rank(1) > t.rank(0)) return t.outputs[0].type.shape.reset();
  t.agree_on(t.dims.broadcast(*t.shape(0), *t.shape(1)));
}

Sizes sample_slope(const Sample& s) { return narrower(s.shape(), s.dice); }

// Each of these attributes concerns only the types that came with it.
void drop_saturate(Conversion& c) { c.set("saturate", None()); }
void drop_round_mode(Conversion& c) { c.set("round_mode", None()); }

/// The rounding error of 1 + x is put back by the first term of the series.
std::string define_log1p(const NodeFacts& /*node*/) {
  return R"(x = Cast<to = 11>(input)  one = Constant<value = double {1}>()
            sum = Add(x, one)  kept = Sub(sum, one)  rough = Log(sum)
            lost = Sub(x, kept)  term = Div(lost, sum)  fine = Add(rough, term)
            is_exact = Equal(kept, x)  y = Where(is_exact, rough, fine)
            output = CastLike(y, input))";
}

std::string define_expm1(const NodeFacts& /*node*/) {
  return R"(x = Cast<to = 11>(input)
            one = Constant<value = double {1}>()  two = Constant<value = double {2}>()
            half = Div(x, two)  ratio = Tanh(half)  power = Exp(x)  sum = Add(power, one)
            y = Mul(ratio, sum)  output = CastLike(y, input))";
}

/// A gate and its values have one shape.
AxisRole gated_axis(const Axis& a) { return {Apart, {a.axis}, a.same_axis_of({0, 1})}; }
Sizes sample_like_gate(const Sample& s) { return s.shape(); }

constexpr OpInfo kOps[] = {
    {.type = "Abs", .traits = kUnary | kIeee, .contents = abs_contents, .bounds = abs_bounds},
    {"Acos", kUnary | kPole},
    {"Acosh", kUnary | kPole},
    {"Asin", kUnary | kPole},
    {"Asinh", kUnary},
    {"Atan", kUnary | kBounded},
    {"Atanh", kUnary | kPole},
    {"BitCast", kKeepsPrecision},
    {"BitwiseNot", kUnary},
    {.type = "Cast",
     .traits = kUnary | kCast | kCopies | kKeepsPrecision | kCheckOverflow | kCheckUnderflow |
               kSafeOnEmpty,
     .infer = infer_cast,
     .contents = cast_contents,
     .bounds = cast_bounds,
     .fold = fold_cast,
     .changes = {{19, drop_saturate, OpsetChange::Kind::Form},
                 {24, drop_round_mode, OpsetChange::Kind::Form}}},
    {.type = "CastLike",
     .traits = kElementwise | kCast | kSeveralDataInputs | kKeepsPrecision | kSafeOnEmpty,
     .operands = {{"target_type", kTypeOnly}},
     .bounds = cast_bounds,
     .axis_role = cast_like_axis},
    {"Ceil", kUnary | kStep | kNeedsDigits},
    {"Celu", kUnary},
    {.type = "Clip",
     .traits = kUnary | kContinuous,
     .operands = {{.name = "min",
                   .roles = kScalar,
                   .default_value = clip_bound<false>,
                   .sample = sample_number},
                  {.name = "max",
                   .roles = kScalar,
                   .default_value = clip_bound<true>,
                   .sample = sample_number}},
     .first_parameter = 1,
     .bounds = clip_bounds,
     .changes = {{11, clip_across_11}}},
    {"Cos", kUnary | kOscillates | kNeedsDigits | kBounded},
    {"Cosh", kUnary | kWidening},
    {"Elu", kUnary},
    {"Erf", kUnary | kBounded},
    {"Exp", kUnary | kWidening},
    {.type = "Expm1", .traits = kUnary | kWidening, .definition = define_expm1},
    {"Floor", kUnary | kStep | kNeedsDigits},
    {.type = "GeGLU",
     .traits = kContinuous | kSeveralDataInputs,
     .operands = {{.name = "approximate", .sample = sample_approximate}},
     .axis_role = gated_axis,
     .sample_inputs = {.later = sample_like_gate}},
    {"Gelu", kUnary, {{.name = "approximate", .sample = sample_approximate}}},
    {"HardSigmoid", kUnary | kBounded},
    {"HardSwish", kUnary},
    {"IsInf", kUnary | kIgnoresDigits | kIeee},
    {"IsNaN", kUnary | kIgnoresDigits | kIeee},
    {"LeakyRelu", kUnary},
    {"Log", kUnary | kPole | kBounded | kKeepsPrecision},
    {.type = "Log1p",
     .traits = kUnary | kPole | kBounded | kKeepsPrecision,
     .definition = define_log1p},
    {"Mish", kUnary},
    {.type = "Neg",
     .traits = kUnary | kIeee | kSafeOnEmpty,
     .contents = neg_contents,
     .bounds = neg_bounds,
     .fold = fold_floats<std::negate<>>},
    {.type = "Not", .traits = kUnary | kIeee, .contents = not_contents},
    // Its slope broadcasts to the data, but not the other way.
    {.type = "PRelu",
     .traits = kElementwise | kContinuous,
     .first_parameter = 1,
     .disputed = prelu_disputed,
     .axis_role = broadcast_axis,
     .sample_inputs = {.later = sample_slope}},
    {"Reciprocal", kUnary | kPole | kWidening | kCheckOverflow | kCheckUnderflow | kIeee},
    {.type = "Relu", .traits = kUnary, .bounds = relu_bounds},
    {"Round", kUnary | kStep | kNeedsDigits},
    {"Selu", kUnary},
    {"Shrink", kUnary | kStep},
    {"Sigmoid", kUnary | kBounded},
    {.type = "Sign", .traits = kUnary | kStep | kBounded, .bounds = sign_bounds},
    {"Sin", kUnary | kOscillates | kNeedsDigits | kBounded},
    {"Sinh", kUnary | kWidening},
    {"Softplus", kUnary},
    {"Softsign", kUnary | kBounded},
    {.type = "Sqrt",
     .traits = kUnary | kPole | kCheckOverflow | kIeee,
     .fold = fold_floats<SquareRoot>},
    {.type = "SwiGLU",
     .traits = kContinuous | kSeveralDataInputs,
     .axis_role = gated_axis,
     .sample_inputs = {.later = sample_like_gate}},
    {"Swish", kUnary},
    {"Tan", kUnary | kPole | kNeedsDigits | kWidening},
    {"Tanh", kUnary | kBounded},
    {"ThresholdedRelu", kUnary | kStep},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::unary
