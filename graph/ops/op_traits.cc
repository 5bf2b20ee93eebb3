#include "graph/ops/op_traits.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace regraft::analysis {
namespace {

enum Inputs : std::uint8_t {
  /// The first is the data, and the result has its shape. Any others are parameters: PRelu's slope
  /// broadcasts to the data, but not the other way.
  kFirst,
  kBroadcast,
  kCommute,  ///< They broadcast, and their order makes no difference.
};

struct Elementwise {
  std::string_view type;
  Inputs inputs = kFirst;
  int broadcasts_since = 7;
};

/// The ops that work element by element, and do not care about rank. Sorted by name.
// clang-format off
constexpr auto kElementwise = std::to_array<Elementwise>({
    {"Abs"}, {"Acos"}, {"Acosh"}, {"Add", kCommute}, {"And", kCommute}, {"Asin"}, {"Asinh"},
    {"Atan"}, {"Atanh"}, {"BitShift", kBroadcast}, {"BitwiseAnd", kCommute}, {"BitwiseNot"},
    {"BitwiseOr", kCommute}, {"BitwiseXor", kCommute}, {"Cast"}, {"CastLike"}, {"Ceil"}, {"Celu"},
    {"Clip"}, {"Cos"}, {"Cosh"}, {"Div", kBroadcast}, {"Elu"}, {"Equal", kCommute}, {"Erf"},
    {"Exp"}, {"Floor"}, {"Gelu"}, {"Greater", kBroadcast}, {"GreaterOrEqual", kBroadcast},
    {"HardSigmoid"}, {"HardSwish"}, {"Identity"}, {"IsInf"}, {"IsNaN"}, {"LeakyRelu"},
    {"Less", kBroadcast}, {"LessOrEqual", kBroadcast}, {"Log"}, {"Max", kCommute, 8},
    {"Mean", kCommute, 8}, {"Min", kCommute, 8}, {"Mish"}, {"Mod", kBroadcast}, {"Mul", kCommute},
    {"Neg"}, {"Not"}, {"Or", kCommute}, {"PRelu"}, {"Pow", kBroadcast}, {"Reciprocal"}, {"Relu"},
    {"Round"}, {"Selu"}, {"Shrink"}, {"Sigmoid"}, {"Sign"}, {"Sin"}, {"Sinh"}, {"Softplus"},
    {"Softsign"}, {"Sqrt"}, {"StringConcat", kBroadcast}, {"Sub", kBroadcast},
    {"Sum", kCommute, 8}, {"Swish"}, {"Tan"}, {"Tanh"}, {"ThresholdedRelu"}, {"Where", kBroadcast},
    {"Xor", kCommute},
});
// clang-format on
static_assert(std::ranges::is_sorted(kElementwise, {}, &Elementwise::type));

const Elementwise* find(const ir::Node& node) {
  const auto* found = std::ranges::lower_bound(kElementwise, std::string_view(node.op->type), {},
                                               &Elementwise::type);
  return found != kElementwise.end() && node.is(found->type) ? found : nullptr;
}

}  // namespace

bool is_commutative(const ir::Node& node) {
  const Elementwise* op = find(node);
  return op && op->inputs == kCommute;
}

bool is_broadcasting(const ir::Node& node) {
  const Elementwise* op = find(node);
  return op && op->inputs != kFirst && node.op->opset >= op->broadcasts_since;
}

bool is_elementwise_in(const ir::Node& node, std::size_t input) {
  const Elementwise* op = find(node);
  return op && (op->inputs == kFirst ? input == 0 : is_broadcasting(node));
}

bool only_reshapes(const ir::Node& node) {
  constexpr auto kReshaping =
      std::to_array<std::string_view>({"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"});
  return node.is_one_of(kReshaping);
}

bool pads_itself(const ir::Node& node) {
  const ir::Attribute* mode = node.attribute("auto_pad");
  return mode && mode->single<std::string>().starts_with("SAME");
}

}  // namespace regraft::analysis
