#include "graph/ops/vendor_op.h"

#include <algorithm>

#include "graph/ops/families/vendor/family.h"

namespace regraft::ops {

const VendorOp* vendor_op(const ir::Node& node) {
  const ir::Op& op = *node.op;
  if (op.opcode != 0 || op.function || !op.overload.empty() || node.depends_on_caller())
    return nullptr;
  for (const VendorFamily* family : vendor::kFamilies) {
    if (op.domain != family->domain || op.opset < 1 || op.opset > family->newest_opset) continue;
    const auto found = std::ranges::find(family->ops, op.type, &VendorOp::type);
    if (found != family->ops.end() && op.opset <= found->last_opset) return &*found;
  }
  return nullptr;
}

ir::Inferred infer_vendor_op(const VendorOp& op, const NodeFacts& n) try {
  ir::Inferred inferred;
  for (const auto type_of : op.makes) {
    ir::Type& type = inferred.outputs.emplace_back(type_of(n));
    if (!type.shape) continue;
    for (Dim& size : *type.shape) size = size.is_constant() && size.value() < 0 ? Dim() : size;
    if (std::ssize(*type.shape) > ir::kHighestRank) type.shape.reset();
  }
  return inferred;
} catch (const CannotRun& problem) {
  return {.error = problem.what()};
}

}  // namespace regraft::ops
