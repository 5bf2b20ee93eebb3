#include "verify/runtimes/expected_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/edit/ports.h"
#include "graph/io/npy.h"
#include "verify/models/reference.h"

namespace regraft::verify {
namespace {

bool has_default(const ir::Value& input) { return input.initializer || input.sparse_initializer; }

/// Empty if a runner can be given the run's inputs, and can write its outputs.
std::string obstacle_for_runner(const ExpectedRun& run, const ir::Model& model) {
  const std::vector<ir::Declaration> inputs = engine::inputs_of(model);
  for (const auto& [name, tensor] : run.feeds) {
    if (has_default(*engine::find_named(inputs, name)->value))
      return fmt::format("a runner gets no values for '{}', which has a default", name);
    if (!tensor || !ir::npy_header(*tensor)) return fmt::format("no .npy file can hold '{}'", name);
  }
  for (std::size_t i = 0; i < run.outputs.size(); ++i) {
    if (!run.outputs[i] || !ir::npy_header(*run.outputs[i])) {
      return fmt::format("no .npy file can hold '{}'", model.main_graph().results->inputs[i]->name);
    }
  }
  return {};
}

}  // namespace

ExpectedRuns expected_runs(const ir::Model& original, const CompareOptions& options) {
  Context context(options, original.source_size);
  const Reference reference(context, original, Form::Any, options, Reference::Runs::Required);
  if (reference.is_random())
    return {.obstacle = "the model is random, and only our runtime gets the same noise"};
  ExpectedRuns expected{.obstacle = reference.obstacle()};
  for (const auto& [feeding, outputs] : reference.runs()) {
    ExpectedRun run{feeding.sizes};
    for (const auto& [name, value] : feeding.inputs) run.feeds.emplace_back(name, value.tensor);
    for (const analysis::RuntimeValue& output : outputs) run.outputs.push_back(output.tensor);
    expected.obstacle = obstacle_for_runner(run, original);
    if (expected.obstacle.empty()) expected.runs.push_back(std::move(run));
  }
  return expected;
}

ExpectedRun with_own_outputs(ExpectedRun run, const ir::Model& model,
                             const CompareOptions& options) try {
  auto feed = run.feeds.begin();
  for (const ir::Declaration& input : engine::inputs_of(model)) {
    if (!has_default(*input.value) && feed != run.feeds.end()) (feed++)->first = input.value->name;
  }
  run.outputs =
      worker_for(options).load(Exported(model, "the new model").encoded())->run(run.feeds);
  return run;
} catch (const analysis::RuntimeError&) {
  return run;
}

Tolerance tolerance_elsewhere(Fidelity fidelity, const CompareOptions& options) {
  constexpr double kLeastFraction = 1e-3;
  return {.fidelity = std::max(fidelity, Fidelity::Rounding),
          .atol = options.atol,
          .rtol = options.rtol,
          .least_fraction = kLeastFraction};
}

bool is_refused_by_builtin_runtime(const ir::Model& model, const CompareOptions& options) try {
  worker_for(options).load(Exported(model, "the new model").encoded());
  return false;
} catch (const analysis::RuntimeError&) {
  return true;
}

}  // namespace regraft::verify
