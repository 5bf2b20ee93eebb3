// Computes the outputs of nodes whose inputs are all constants.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/execute/runtime.h"
#include "graph/execute/worker.h"
#include "graph/facts/determinism.h"
#include "graph/facts/facts.h"

namespace regraft::analysis {

/// How many bytes folding the node would add to the model. Nothing if an input is not constant, or
/// inference does not know the size of the outputs.
std::optional<std::uint64_t> growth_if_folded(const ir::Node& node, const Facts& facts);

/// The same, once its outputs have been computed.
std::uint64_t growth_by(const ir::Node& node, std::span<const ir::TensorRef> outputs,
                        const Facts& facts);

class Evaluator {
 public:
  /// How many bytes a node's outputs may take beyond its inputs', unless the caller says otherwise.
  static constexpr std::uint64_t kDefaultGrowth = 4096;

  /// The node's outputs, null where it leaves one out. Nothing if the node has to stay: an input is
  /// not constant, it is opaque, random or part of a quantization, the runtime cannot run it, or
  /// the model would grow by more than `growth` bytes.
  std::optional<std::vector<ir::TensorRef>> evaluate(const ir::Node& node, const Facts& facts,
                                                     std::uint64_t growth = kDefaultGrowth);

  /// The same for a step on the way to a constant. It may quantize or dequantize, and its results
  /// take no room on disk: the caller drops them soon, or has them stored.
  std::optional<std::vector<ir::TensorRef>> evaluate_step(const ir::Node& node, const Facts& facts,
                                                          std::uint64_t growth);
  /// A small result goes to memory. A big one is left to be computed as it is read, which is mostly
  /// into the output; if that is not to be had cheaply, it goes to a temporary file.
  ir::TensorRef store(ir::TensorRef tensor);

  /// It runs the ops that may crash the runtime. The default one is never interrupted.
  void set_worker(std::shared_ptr<Worker> worker) { worker_ = std::move(worker); }
  Worker& worker() { return *worker_; }

 private:
  /// The outputs as they come, if the node's inputs are constants that it is safe to run it on.
  std::optional<std::vector<ir::TensorRef>> compute(const ir::Node& node, const Facts& facts,
                                                    std::uint64_t growth);
  std::optional<std::vector<ir::TensorRef>> run(const ir::Node& node, const Facts& facts);

  /// By the model that they run, which has open shapes: most nodes reuse an earlier one's session.
  /// Null where the runtime refused it.
  absl::flat_hash_map<std::string, std::unique_ptr<Session>> sessions_;
  /// Runs that failed in the worker. Trying them again in every round might take long.
  absl::flat_hash_set<std::string> failed_runs_;
  LocalRunner local_;
  std::shared_ptr<Worker> worker_ = std::make_shared<Worker>();
  std::shared_ptr<File> spill_;
};

}  // namespace regraft::analysis
