// Does one model give the same outputs as another?
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/ir/model.h"
#include "regraft/compare.h"
#include "verify/inputs/feeder.h"
#include "verify/models/context.h"
#include "verify/models/exported.h"
#include "verify/models/noise.h"
#include "verify/models/tolerance.h"

namespace regraft::verify {

/// What `Reference::compare` has found.
struct OutputCheck {
  /// An output that is beyond the tolerance.
  struct Difference {
    std::size_t run, output;
    Deviation deviation;
    std::string reason;
  };

  Comparison comparison;
  /// Empty if the models differ in another way, such as in their interfaces.
  std::vector<Difference> differences;
  /// The run in which the new model fails.
  std::optional<std::size_t> failed_run;
  std::string failure;
  bool fails_only_if_empty = false;  ///< It refuses an empty input, and takes all others.
  /// The runtime has no kernel for one of the new model's nodes.
  bool lacks_kernel = false;
  /// The name of an output that was empty or NaN in every run, and need not be.
  std::optional<std::string> blank_output;
};

/// The inputs and outputs of an original model, to compare others with. Whatever checks or runs a
/// model throws `Aborted` if the worker does in a required run.
class Reference {
 public:
  struct Run {
    Feeding feeding;
    std::vector<analysis::RuntimeValue> outputs;
  };

  enum class Runs : std::uint8_t { Required, All };

  /// Searches for inputs, as `options` say. `context` and `original` must outlive this.
  Reference(Context& context, const ir::Model& original, Form form, CompareOptions options,
            Runs wanted = Runs::All);

  /// Why nothing can be compared with the original; empty if it can.
  const std::string& obstacle() const { return obstacle_; }
  /// The required ones come first.
  const std::vector<Run>& runs() const { return runs_; }
  bool is_random() const { return !noise_.is_empty(); }

  /// With `is_rewrite`, `other` may have lost the inputs that had defaults, and a lossy tolerance
  /// is for ordinary values alone.
  OutputCheck compare(const ir::Model& other, Form form, const Tolerance& tolerance,
                      bool is_rewrite = false) const;

  /// Of these differences, those that the original does not show against itself when its float
  /// inputs and its small weights change in their last bits.
  std::vector<OutputCheck::Difference> beyond_sensitivity(
      std::vector<OutputCheck::Difference> differences, const Tolerance& tolerance) const;

  /// Loads the original again, for further runs.
  std::unique_ptr<analysis::Session> load() const;
  /// For models with the interface of `stand_in`, in whose terms `runs` are. If there are none,
  /// `obstacle` says why, unless this has one already.
  Reference restated(const ir::Model& stand_in, std::vector<Run> runs, std::string obstacle) const;

 private:
  /// If the runtime lacks a kernel for the model's bfloat16, it loads a simulation.
  std::unique_ptr<analysis::Session> load(const ir::Model& model, const Exported& exported) const;
  void make_runs(const std::vector<Feeder>& feeders, Runs wanted);
  std::string checker_error(const ir::Model& other, const Exported& exported,
                            Comparison& comparison) const;
  void run_all(analysis::Session& session, const Tolerance& tolerance, bool is_rewrite,
               OutputCheck& check) const;
  std::optional<std::string> blank_output() const;

  Context* context_;
  const ir::Model* original_;
  const ir::Model* interface_;  ///< The original, or what stands in for it.
  Form form_;
  CompareOptions options_;
  Noise noise_;
  std::string obstacle_;
  std::vector<Run> runs_;
};

/// The tolerance for values of this kind.
Tolerance adapted(Tolerance tolerance, Values values);
/// `, with batch=2`, or nothing.
std::string at_sizes(const Feeding& feeding);
/// The runtime's message on one line, without the places in its own sources.
std::string one_line(const std::exception& error);
/// Whether the model that gave this error may be right, on a runtime that has the op.
bool is_for_lack_of_kernel(const analysis::RuntimeError& error);
bool is_for_lack_of_memory(const std::exception& error);

/// The inputs of the required runs, as far as they are tensors. They do not depend on the clock.
std::vector<analysis::Session::Feeds> sample_inputs(const ir::Model& model,
                                                    const CompareOptions& options);

}  // namespace regraft::verify
