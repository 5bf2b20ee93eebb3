#include "analysis/op_traits.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace regraft::analysis {
namespace {

struct Elementwise {
  std::string_view type;
  bool commutes;
  int broadcasts_since = 7;
};

// Sorted by name. PRelu is not here: its slope broadcasts to its data, but not the other way.
constexpr auto kElementwise = std::to_array<Elementwise>({
    {"Add", true},       {"And", true},
    {"BitShift", false}, {"BitwiseAnd", true},
    {"BitwiseOr", true}, {"BitwiseXor", true},
    {"Div", false},      {"Equal", true},
    {"Greater", false},  {"GreaterOrEqual", false},
    {"Less", false},     {"LessOrEqual", false},
    {"Max", true, 8},    {"Mean", true, 8},
    {"Min", true, 8},    {"Mod", false},
    {"Mul", true},       {"Or", true},
    {"Pow", false},      {"StringConcat", false},
    {"Sub", false},      {"Sum", true, 8},
    {"Where", false},    {"Xor", true},
});
static_assert(std::ranges::is_sorted(kElementwise, {}, &Elementwise::type));

const Elementwise* find(const ir::Node& node) {
  const auto* found = std::ranges::lower_bound(kElementwise, std::string_view(node.op->type), {},
                                               &Elementwise::type);
  return found != kElementwise.end() && node.is(found->type) ? found : nullptr;
}

}  // namespace

bool is_commutative(const ir::Node& node) {
  const Elementwise* op = find(node);
  return op && op->commutes;
}

bool is_broadcasting(const ir::Node& node) {
  const Elementwise* op = find(node);
  return op && node.op->opset >= op->broadcasts_since;
}

}  // namespace regraft::analysis
