#include "verify/models/input_roles.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <vector>

#include "graph/ops/op_info.h"

namespace regraft::verify {
namespace {

/// How many there are to pick from. A size that is open may be 1.
std::int64_t choices(const ir::Node& node, const ops::Operand& indices,
                     const analysis::Facts& facts) {
  const std::optional<ir::Shape>& shape = facts.of(*node.input(indices.table)).type.shape;
  if (!shape || shape->empty()) return 1;
  const auto fixed = [](ir::Dim size) { return size.is_constant() ? size.value() : 1; };
  if (indices.roles.has_any(ops::kCoordinates)) return fixed(std::ranges::min(*shape, {}, fixed));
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
      const ops::Operand* operand = ops::operand_at(*node, place);
      if (operand && operand->roles.has_any(ops::kIndices | ops::kCoordinates) &&
          node->input(operand->table)) {
        role.index_limit =
            std::min(choices(*node, *operand, facts), role.index_limit.value_or(INT64_MAX));
      }
      role.is_count |= ops::has_role(*node, place, ops::kCount);
      role.is_mask |= node->is("Cast") && ir::is_integer(facts.of(input).type.dtype) &&
                      node->integer("to", 0) == static_cast<std::int64_t>(ir::DType::Bool);
      if (!ops::moves_elements_of(*node, place) && (place != 0 || !ops::has(*node, ops::kCast)))
        continue;
      for (const ir::Value* output : node->outputs) {
        if (output && seen.insert(output).second) open.push_back(output);
      }
    }
  }
  return role;
}

}  // namespace regraft::verify
