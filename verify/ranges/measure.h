// Runs a model on samples, and records how large its values become.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/passes/precision/ranges.h"
#include "graph/execute/worker.h"
#include "regraft/compare.h"
#include "verify/models/widen.h"
#include "verify/ranges/range_samples.h"

namespace regraft::verify {

/// The inputs and computed tensors of this type, in the main graph and its subgraphs, in order.
std::vector<const ir::Value*> variables_of(const ir::Model& model, const analysis::Facts& facts,
                                           ir::DType dtype);

struct Measurement {
  engine::Ranges ranges;
  /// For each sample, the outputs that are tensors; none if the model did not run on it.
  std::vector<std::vector<ir::TensorRef>> outputs;
};

/// Runs the widened model, and records the ranges of the variables of this type. Throws
/// `Aborted`, or `RuntimeError` unless it runs on the first sample.
Measurement measure_ranges(analysis::Worker& worker, const ir::Model& model,
                           const analysis::Facts& facts, ir::DType dtype, const Samples& samples,
                           Rounding rounding);

/// Serves one run, and any repeats of it.
class SampledRanges final : public RangeSource {
 public:
  SampledRanges(CompareOptions options, Renames renames)
      : options_(std::move(options)), renames_(std::move(renames)) {}
  /// It only repeats the answers of an earlier run.
  explicit SampledRanges(std::map<std::size_t, engine::Ranges> by_step)
      : by_step_(std::move(by_step)) {}

  engine::Ranges measure(const ir::Model& model, std::size_t step) override;
  const std::map<std::size_t, engine::Ranges>& by_step() const { return by_step_; }
  /// From now on it only repeats its answers, so threads may share it.
  void freeze() { options_.reset(); }

 private:
  std::optional<CompareOptions> options_;
  Renames renames_;
  std::map<std::size_t, engine::Ranges> by_step_;
};

}  // namespace regraft::verify
