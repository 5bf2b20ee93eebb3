// One run of a model in the runtime that the user has named.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/yaml/builtin_files.h"
#include "graph/execute/command_runner.h"
#include "graph/ir/model.h"
#include "graph/platform/signals.h"
#include "regraft/compare.h"
#include "verify/models/context.h"
#include "verify/models/tolerance.h"

namespace regraft::verify {

std::vector<std::string> known_runtimes();

/// Has `driver.py`.
std::span<const engine::BuiltinFile> driver_files();

/// Inputs and outputs by their places, so that they suit a model whatever it calls them.
struct ExpectedRun {
  std::string sizes;  ///< `batch=2, seq=3`; empty if none is open.
  analysis::Session::Feeds feeds;
  std::vector<ir::TensorRef> outputs;  ///< None for a random model: no runner gets the same noise.
};

struct Attempt {
  using Outcome = Comparison::Runtime::Outcome;

  bool has_failed() const { return outcome == Outcome::Refuses || outcome == Outcome::Differs; }

  Outcome outcome = Outcome::Agrees;
  std::string reason;  ///< For a failure: `exit code 1`, or `output 'y' is 3 instead of 2 at [0]`.
  std::string log;     ///< For a refusal: the last lines that the runtime printed.
  bool has_timed_out = false;
  std::vector<Comparison::Output> outputs;
};

class UserRuntime {
 public:
  /// Nothing if the context's options name none. Throws `Error` if the command or the runtime is
  /// not there.
  static std::optional<UserRuntime> named_in(Context& context);
  explicit UserRuntime(Context& context);

  /// Such as "OpenVINO 2026.5", or "the runner".
  const std::string& name() const { return name_; }

  Context& context() const { return context_; }
  /// Whether it has taken models, and has never written an output.
  bool has_only_accepted() const { return has_accepted_ && !has_written_; }

  Attempt attempt(const ir::Model& model, const ExpectedRun& run, const Tolerance& tolerance);

 private:
  std::vector<std::string> install_driver(const CompareOptions& options);

  Context& context_;
  std::string name_ = "the runner";
  bool keeps_ranks_ = true;
  bool has_accepted_ = false, has_written_ = false;
  std::optional<TemporaryFolder> driver_folder_;
  analysis::CommandRunner runner_;
};

}  // namespace regraft::verify
