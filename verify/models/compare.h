// Is one model a faithful stand-in for another?
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/models/feeds.h"
#include "verify/models/tolerance.h"

namespace regraft::verify {

/// What an original model does, for others to be held against.
class Reference {
 public:
  struct Run {
    Feeding feeding;
    std::vector<ir::TensorRef> outputs;
    Recipe recipe;
  };

  /// Runs the recipes in order, until `enough` have been taken: a model need not take every size.
  /// `original` must outlive this.
  Reference(const ir::Model& original, CompareOptions options,
            std::span<const Recipe> recipes = usual_recipes(), std::size_t enough = 4);

  /// What ONNX's full checker has against the original; empty if nothing.
  const std::string& complaint() const { return complaint_; }
  /// Why the original shows nothing; empty if it does.
  const std::string& obstacle() const { return obstacle_; }

  Comparison compare(const ir::Model& other, const Tolerance& tolerance,
                     bool may_lose_defaults = false) const;

  /// Whether its outputs have the shapes that it declares. The runtime takes some graphs that break
  /// the specification, such as a PRelu whose slope is larger than its data.
  bool is_as_declared() const;
  /// Whether the original's own outputs stay within the tolerance when its float inputs change by a
  /// few of their last bits. If not, no other order of operations can be expected to.
  bool is_well_conditioned(const Tolerance& tolerance) const;

  const std::vector<Run>& runs() const { return runs_; }
  /// For models with the interface of `stand_in`, in whose terms `runs` are. If there are none,
  /// `obstacle` says why, unless this has one already.
  Reference restated(const ir::Model& stand_in, std::vector<Run> runs, std::string obstacle) const;

  /// The inputs of the first run, if there is one.
  const analysis::Session::Feeds& first_feeds() const { return runs_.front().feeding.feeds; }

 private:
  Reference(const ir::Model& stand_in, const Reference& source);

  void run_all(analysis::Session& session, const Tolerance& tolerance, Comparison& result) const;

  const ir::Model& original_;
  CompareOptions options_;
  std::string complaint_, obstacle_;
  std::vector<Run> runs_;
};

}  // namespace regraft::verify
