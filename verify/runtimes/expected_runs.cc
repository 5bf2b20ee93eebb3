#include "verify/runtimes/expected_runs.h"

#include <fmt/format.h>

#include <cstddef>
#include <utility>

#include "engine/edit/ports.h"
#include "graph/io/npy.h"
#include "verify/models/reference.h"

namespace regraft::verify {
namespace {

/// Empty if a runner can be given the run's inputs, and can write its outputs.
std::string obstacle_for_runner(const Reference::Run& run, const ir::Model& model) {
  const auto fits_a_file = [](const analysis::RuntimeValue& value) {
    return value.tensor && ir::npy_header(*value.tensor);
  };
  const std::vector<ir::Declaration> inputs = engine::listed_inputs_of(model);
  for (const auto& [name, value] : run.feeding.inputs) {
    if (engine::find_named(inputs, name)->value->has_initializer())
      return fmt::format("a runner gets no values for '{}', which has a default", name);
    if (!fits_a_file(value)) return fmt::format("no .npy file can hold '{}'", name);
  }
  for (std::size_t i = 0; i < run.outputs.size(); ++i) {
    if (!fits_a_file(run.outputs[i]))
      return fmt::format("no .npy file can hold '{}'", model.main_graph().results->inputs[i]->name);
  }
  return {};
}

/// The user's inputs are for the model as it was loaded. After a cut or a new type, they may not
/// fit.
Reference reference_for_runner(Context& context, const ir::Model& model) try {
  return {context, model, Form::Any, context.options(), Reference::Runs::Required};
} catch (const analysis::Aborted&) {
  throw;
} catch (const Error&) {
  return {context, model, Form::Any, {}, Reference::Runs::Required};
}

}  // namespace

ExpectedRuns expected_runs(Context& context, const ir::Model& original) {
  const Reference reference = reference_for_runner(context, original);
  ExpectedRuns expected{.obstacle = reference.obstacle()};
  for (const Reference::Run& each : reference.runs()) {
    expected.obstacle = obstacle_for_runner(each, original);
    if (!expected.obstacle.empty()) continue;
    ExpectedRun& run = expected.runs.emplace_back(each.feeding.sizes);
    for (const auto& [name, value] : each.feeding.inputs)
      run.feeds.emplace_back(name, value.tensor);
    if (reference.is_random()) continue;
    for (const analysis::RuntimeValue& output : each.outputs) run.outputs.push_back(output.tensor);
  }
  return expected;
}

ExpectedRun with_own_outputs(ExpectedRun run, const ir::Model& model, Context& context) try {
  if (run.outputs.empty()) return run;
  auto feed = run.feeds.begin();
  for (const ir::Declaration& input : engine::inputs_of(model)) {
    if (!input.value->has_initializer() && feed != run.feeds.end())
      (feed++)->first = input.value->name;
  }
  const Exported exported = context.meanings().exported(model, "the new model");
  run.outputs = context.worker().load(exported.encoded())->run(run.feeds);
  return run;
} catch (const analysis::RuntimeError&) {
  return run;
}

bool lacks_builtin_kernel(const ir::Model& model, Context& context) try {
  context.worker().load(Exported(model, "the new model").encoded());
  return false;
} catch (const analysis::RuntimeError& error) {
  return is_for_lack_of_kernel(error);
}

}  // namespace regraft::verify
