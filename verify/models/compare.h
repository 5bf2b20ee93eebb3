// Does one model give the same results as another?
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/execute/worker.h"
#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/models/feeds.h"
#include "verify/models/tolerance.h"

namespace regraft::verify {

/// With limits that full-size models stay within.
analysis::Worker worker_for(const CompareOptions& options);

/// The user's samples, or else inputs that are made up. Only those on which the model runs.
std::vector<analysis::Session::Feeds> sample_inputs(analysis::Worker& worker,
                                                    const ir::Model& model,
                                                    const CompareOptions& options);

/// The inputs and outputs of an original model, to compare others with. Whatever checks or runs a
/// model throws `Aborted` if the worker does.
class Reference {
 public:
  struct Run {
    Feeding feeding;
    std::vector<ir::TensorRef> outputs;
    Recipe recipe;
  };

  /// Runs the recipes in order, until `enough` have succeeded: a model need not take every size.
  /// `worker` and `original` must outlive this.
  Reference(analysis::Worker& worker, const ir::Model& original, CompareOptions options,
            std::span<const Recipe> recipes = usual_recipes(), std::size_t enough = 4);

  /// The error that ONNX's full checker finds in the original; empty if there is none.
  const std::string& checker_error() const { return checker_error_; }
  /// Why nothing can be compared with the original; empty if it can.
  const std::string& obstacle() const { return obstacle_; }

  Comparison compare(const ir::Model& other, const Tolerance& tolerance,
                     bool may_lose_defaults = false) const;

  /// Whether its outputs have the shapes that it declares. The runtime takes some graphs that break
  /// the specification, such as a PRelu whose slope is larger than its data.
  bool is_as_declared() const;
  /// Whether the original's own outputs stay within the tolerance when its float inputs change by a
  /// few of their last bits. If not, no other order of operations can be expected to.
  bool is_well_conditioned(const Tolerance& tolerance) const;

  const CompareOptions& options() const { return options_; }
  /// Loads the original again, for further runs.
  std::unique_ptr<analysis::Session> load() const;

  const std::vector<Run>& runs() const { return runs_; }
  /// For models with the interface of `stand_in`, in whose terms `runs` are. If there are none,
  /// `obstacle` says why, unless this has one already.
  Reference restated(const ir::Model& stand_in, std::vector<Run> runs, std::string obstacle) const;

  /// The inputs of the first run, if there is one.
  const analysis::Session::Feeds& first_feeds() const { return runs_.front().feeding.feeds; }

 private:
  Reference(const ir::Model& stand_in, const Reference& source);

  void run_all(analysis::Session& session, const Tolerance& tolerance, Comparison& result) const;

  analysis::Worker& worker_;
  const ir::Model& original_;
  CompareOptions options_;
  std::string checker_error_, obstacle_;
  std::vector<Run> runs_;
};

}  // namespace regraft::verify
