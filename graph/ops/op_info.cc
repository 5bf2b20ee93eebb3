#include "graph/ops/op_info.h"

#include <algorithm>
#include <array>

#include "graph/ir/schema_table.h"
#include "graph/ops/families/family.h"

namespace regraft::ops {
namespace {

constexpr OpInfo kUnknownOp{};

struct OpTable {
  std::vector<const OpInfo*> all;
  std::vector<const OpInfo*> by_opcode{ir::opcode_count(), &kUnknownOp};

  // Apart, so that a look-up is a few instructions in place.
  [[gnu::noinline]] OpTable() {
    for (const Family* family : kFamilies) {
      for (const OpInfo& op : *family) {
        // The ONNX that regraft is built with may predate an op.
        const std::size_t opcode = ir::opcode_of(op.type);
        if (opcode != 0) by_opcode[opcode] = all.emplace_back(&op);
      }
    }
  }
};

const OpTable& op_table() {
  static const OpTable table;
  return table;
}

}  // namespace

const Operand* OpInfo::operand(std::string_view name) const {
  const Operand* found = std::ranges::find_if(
      operands, [&](const Operand& each) { return each.name == name || each.attribute == name; });
  return found == operands.end() ? nullptr : found;
}

const OpInfo& info_of(const ir::Op& op) { return *op_table().by_opcode[op.opcode]; }

const OpInfo& info_of(const ir::Node& node) {
  return node.op && !node.is_opaque() ? info_of(*node.op) : kUnknownOp;
}

const OpInfo& info_of(std::string_view type) { return *op_table().by_opcode[ir::opcode_of(type)]; }

std::span<const OpInfo* const> all_ops() { return op_table().all; }

std::span<const NamedTrait> named_traits() {
  static constexpr auto kNamed = std::to_array<NamedTrait>({
      {"broadcasting", kBroadcasting},
      {"recurrent", kRecurrent},
      {"reduce", kReduce},
      {"reshaping", kReshaping},
      {"unary", kUnary},
  });
  return kNamed;
}

const Operand* operand_at(const ir::Node& node, std::size_t input) {
  const OpInfo& info = info_of(node);
  if (std::empty(info.operands) || input >= node.op->schema->max_inputs()) return nullptr;
  return info.operand(node.op->schema->input(input).name);
}

bool has_role(const ir::Node& node, std::size_t input, Roles roles) {
  const Operand* operand = operand_at(node, input);
  return operand && operand->roles.has_any(roles);
}

bool is_broadcasting(const ir::Node& node) {
  const OpInfo& info = info_of(node);
  return info.traits.has_any(kBroadcasting) && node.op->opset >= info.broadcasts_since;
}

bool is_elementwise_in(const ir::Node& node, std::size_t input) {
  return (input == 0 && has(node, kElementwise | kUnary)) || is_broadcasting(node);
}

bool moves_elements_of(const ir::Node& node, std::size_t input) {
  return has(node, kMovesElements) &&
         (input == 0 || node.op->schema->input(0).arity == ir::Schema::Arity::Variadic);
}

bool has_pole(const ir::Node& node, std::size_t input, const FactTable& facts) {
  const OpInfo& info = info_of(node);
  return info.has_pole ? info.has_pole(node, input, facts) : info.traits.has_any(kPole);
}

bool pads_itself(const ir::Node& node) { return node.text("auto_pad").starts_with("SAME"); }

}  // namespace regraft::ops
