// ONNX Runtime has no kernel for some versions of ops that it otherwise runs, such as RoiAlign from
// opset 22. No schema tells, so the runtime itself is asked.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/execute/worker.h"
#include "graph/facts/facts.h"

namespace regraft::engine {

/// A model of one node, for each op and element type of its first input.
using KernelSamples = std::map<std::pair<std::string, ir::DType>, std::string>;

/// Of the ops that have another version at `other_opset`.
KernelSamples sample_kernels(const ir::Model& model, const analysis::Facts& facts,
                             std::int64_t other_opset);

/// The ops that the runtime had a kernel for before a conversion, and has none for after it.
std::vector<std::string> lost_kernels(const KernelSamples& before, const KernelSamples& after,
                                      analysis::Worker& worker);

}  // namespace regraft::engine
