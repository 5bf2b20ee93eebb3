#include "engine/passes/opset/missing_kernels.h"

#include <algorithm>

#include "graph/io/encode.h"

namespace regraft::engine {
namespace {

/// In a function the caller chooses the type, and float32 is the likeliest.
ir::DType sample_dtype(const ir::Node& node, std::size_t index, const analysis::Facts& facts) {
  if (!node.inputs[index] || index >= node.op->schema->max_inputs()) return ir::DType::Unknown;
  const ir::DType known = facts.of(*node.inputs[index]).type.dtype;
  if (known != ir::DType::Unknown) return known;
  const std::vector<ir::DType> allowed = node.op->schema->input_dtypes(index);
  return allowed.empty() ? known : allowed.front();
}

/// Any other failure says nothing: the sample has no shapes, and the runtime may predate its opset.
bool lacks_kernel(const std::string& sample, analysis::Worker& worker) try {
  worker.load({.bytes = sample});
  return false;
} catch (const analysis::Aborted&) {  // A malformed node can crash a kernel while it is being made.
  return false;
} catch (const analysis::RuntimeError& error) {
  return std::string_view(error.what()).find("Could not find an implementation") !=
         std::string_view::npos;
}

}  // namespace

KernelSamples sample_kernels(const ir::Model& model, const analysis::Facts& facts,
                             std::int64_t other_opset) {
  KernelSamples samples;
  model.for_each_node([&](const ir::Node& node) {
    if (node.op->opcode == 0 || node.has_subgraphs() || node.op->type == "Constant" ||
        ir::Schema::find("", node.op->type, other_opset) == node.op->schema) {
      return;
    }
    std::vector<ir::DType> dtypes;
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      dtypes.push_back(sample_dtype(node, i, facts));
    const auto [entry, is_new] =
        samples.try_emplace({node.op->type, dtypes.empty() ? ir::DType::Unknown : dtypes[0]});
    if (!is_new) return;
    // At the oldest opset that has this version of the op, which the runtime is likeliest to know.
    ir::Op op = *node.op;
    op.opset = std::max(op.schema->since(), ir::kOldestOpset);
    ir::Node sample = node;
    sample.op = &op;
    std::erase_if(sample.attributes,
                  [](const ir::Attribute& attribute) { return !attribute.reference.empty(); });
    entry->second = ir::encode_single_node_model(sample, dtypes);
  });
  return samples;
}

std::vector<std::string> lost_kernels(const KernelSamples& before, const KernelSamples& after,
                                      analysis::Worker& worker) {
  std::vector<std::string> ops;
  for (const auto& [key, sample] : after) {
    if (lacks_kernel(sample, worker) &&
        !(before.contains(key) && lacks_kernel(before.at(key), worker)))
      ops.push_back(key.first);
  }
  ops.erase(std::ranges::unique(ops).begin(), ops.end());
  return ops;
}

}  // namespace regraft::engine
