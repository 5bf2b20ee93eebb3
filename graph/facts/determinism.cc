#include "graph/facts/determinism.h"

#include "graph/ops/op_info.h"

namespace regraft::analysis {

bool is_deterministic(const ir::Node& node, const Facts& facts) {
  if (node.is_opaque() || node.has_subgraphs() || ops::has(node, ops::kRandom)) return false;
  if (!ops::has(node, ops::kRandomInTraining)) return true;
  const auto input = node.op->schema->input_named("training_mode");
  const ir::Value* training = input ? node.input(*input) : nullptr;
  return !training || facts.of(*training).integers() == std::vector<std::int64_t>{0};
}

}  // namespace regraft::analysis
