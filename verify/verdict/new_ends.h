// What verifying needs for a run in which rules have changed the model's inputs or outputs.
//
// Such a firing is meant to change what the model computes, so it is taken on trust. What comes
// after it is compared with the model as that firing left it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "verify/models/reference.h"
#include "verify/models/replay.h"

namespace regraft::verify {

/// The tensors that were outputs before those rules, where the new model still has them. A label
/// hides most errors in the scores, and turns a last digit into another label.
struct FormerOutputs {
  /// The first that is beyond the tolerance; empty if they all agree.
  std::string difference;
  std::string agreement;  ///< For a note.
};

class NewEnds {
 public:
  explicit NewEnds(const Replay& run);

  std::size_t firing_count() const { return firings_.size(); }
  /// Tells the comparison what is taken on trust.
  void disclose(Comparison& comparison) const;
  /// Whether one of those firings, up to this step, has made the output.
  bool has_made(const std::string& output, std::size_t step) const;
  bool has_changed_inputs(std::size_t step) const;
  bool has_former_outputs(std::size_t step) const { return !former_outputs(step).empty(); }

  /// Leaves out the values and sizes that were given for the inputs on the other side of such a
  /// firing than `model`, which is the one after `step`. Adds a note if the old ones go unused.
  void fit(CompareOptions& options, const ir::Model& model, std::size_t step,
           std::vector<std::string>& notes) const;

  /// On the inputs of `reference`. Nothing unless a step, such as an ArgMax, reads one of the
  /// tensors that were outputs before `first_step`, and both models have it.
  std::optional<FormerOutputs> compare_former_outputs(Context& context, const Reference& reference,
                                                      std::size_t first_step, ir::Model before,
                                                      ir::Model after,
                                                      const Tolerance& tolerance) const;

 private:
  struct Firing {
    std::size_t step;
    const engine::RequestedChange::Ends* ends;
  };

  std::vector<std::string> former_outputs(std::size_t step) const;

  const Replay& run_;
  std::vector<Firing> firings_;
  std::vector<std::size_t> input_steps_;  ///< Of those that change the inputs.
};

}  // namespace regraft::verify
