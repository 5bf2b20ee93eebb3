#include "verify/models/input_roles.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <vector>

namespace regraft::verify {
namespace {

/// Their results hold elements of their first input.
constexpr auto kCarriers = std::to_array<std::string_view>(
    {"Cast", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze",
     "Tile", "Transpose", "Unsqueeze"});

struct Lookup {
  std::string_view op;
  std::uint32_t table = 0;
  std::uint32_t indices = 1;
};
constexpr auto kLookups = std::to_array<Lookup>({{"Gather"},
                                                 {"GatherElements"},
                                                 {"GatherND"},
                                                 {"RotaryEmbedding", 1, 3},
                                                 {"ScatterElements"},
                                                 {"ScatterND"}});

struct Operand {
  std::string_view op;
  std::uint32_t input;
};
constexpr auto kCounts = std::to_array<Operand>({{"ConstantOfShape", 0},
                                                 {"Div", 1},
                                                 {"Expand", 1},
                                                 {"GRU", 4},
                                                 {"LSTM", 4},
                                                 {"Mod", 1},
                                                 {"Pad", 1},
                                                 {"RNN", 4},
                                                 {"Range", 0},
                                                 {"Range", 1},
                                                 {"Range", 2},
                                                 {"Tile", 1},
                                                 {"TopK", 1}});

/// How many there are to pick from. A size that is open may be 1.
std::int64_t choices(const ir::Node& node, const ir::Value& table, const analysis::Facts& facts) {
  const std::optional<ir::Shape>& shape = facts.of(table).type.shape;
  if (!shape || shape->empty()) return 1;
  const auto fixed = [](ir::Dim size) { return size.is_constant() ? size.value() : 1; };
  if (node.op->type.ends_with("ND")) return fixed(std::ranges::min(*shape, {}, fixed));
  const std::int64_t axis = node.integer("axis", 0);
  const std::size_t place = axis < 0 ? axis + std::ssize(*shape) : axis;
  return place < shape->size() ? fixed((*shape)[place]) : 1;
}

}  // namespace

InputRole role_of(const ir::Value& input, const analysis::Facts& facts) {
  InputRole role{.is_mask = RE2::PartialMatch(input.name, "(?i)mask")};
  std::vector<const ir::Value*> open{&input};
  std::set<const ir::Value*> seen;
  while (!open.empty()) {
    const ir::Value& value = *open.back();
    open.pop_back();
    for (const auto& [node, place] : value.uses) {
      if (!node->op) continue;
      for (const auto& [op, table, indices] : kLookups) {
        if (place != indices || !node->is(op) || !node->input(table)) continue;
        role.index_limit = std::min(choices(*node, *node->input(table), facts),
                                    role.index_limit.value_or(INT64_MAX));
      }
      role.is_count |= std::ranges::any_of(
          kCounts, [&](const Operand& each) { return node->is(each.op) && place == each.input; });
      role.is_mask |= node->is("Cast") && ir::is_integer(facts.of(input).type.dtype) &&
                      node->integer("to", 0) == static_cast<std::int64_t>(ir::DType::Bool);
      if (!node->is("Concat") && (place != 0 || !node->is_one_of(kCarriers))) continue;
      for (const ir::Value* output : node->outputs) {
        if (output && seen.insert(output).second) open.push_back(output);
      }
    }
  }
  return role;
}

}  // namespace regraft::verify
