#include "verify/runtimes/compare_there.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verify/runtimes/expected_runs.h"

namespace regraft::verify {
namespace {

using Outcome = Comparison::Runtime::Outcome;

std::string describe_failure(const UserRuntime& runtime, const Attempt& attempt,
                             const ExpectedRun& run) {
  const std::string sizes = run.sizes.empty() ? "" : ", with " + run.sizes;
  if (attempt.outcome == Outcome::Refuses)
    return fmt::format("{} refuses the new model ({}){}", runtime.name(), attempt.reason, sizes);
  return fmt::format("{} gets the new model wrong: {}{}", runtime.name(), attempt.reason, sizes);
}

void keep_worst(std::vector<Comparison::Output>& worst,
                const std::vector<Comparison::Output>& outputs) {
  if (worst.empty()) worst = outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const double snr = std::min(worst[i].snr, outputs[i].snr);
    if (std::pair(!outputs[i].agrees, outputs[i].largest_error) >
        std::pair(!worst[i].agrees, worst[i].largest_error))
      worst[i] = outputs[i];
    worst[i].snr = snr;
  }
}

}  // namespace

Tolerance tolerance_elsewhere(Fidelity fidelity, const Context& context) {
  constexpr double kLeastFraction = 1e-3;
  return {.fidelity = std::max(fidelity, Fidelity::Rounding),
          .atol = context.options().atol,
          .rtol = context.options().rtol,
          .least_fraction = kLeastFraction,
          .assumes_finite = fidelity >= Fidelity::Finite};
}

Attempt attempt_there(UserRuntime& runtime, const ir::Model& model, const ExpectedRun& run,
                      const Tolerance& tolerance) {
  if (tolerance.fidelity != Fidelity::Lossy) return runtime.attempt(model, run, tolerance);
  return runtime.attempt(model, with_own_outputs(run, model, runtime.context()), tolerance);
}

RuntimeComparison compare_there(UserRuntime& runtime, const ir::Model& original,
                                const ir::Model& other, const Tolerance& tolerance) {
  const ExpectedRuns expected = expected_runs(runtime.context(), original);
  runtime.context().begin("running " + runtime.name());
  RuntimeComparison result{.record = {.name = runtime.name()}};
  Comparison::Runtime& record = result.record;
  if (expected.runs.empty()) {
    record.outcome = Outcome::NotRun;
    result.reason = fmt::format("{} was not run, since {}", runtime.name(), expected.obstacle);
  }
  for (const ExpectedRun& run : expected.runs) {
    Attempt attempt = attempt_there(runtime, other, run, tolerance);
    if (attempt.outcome == Outcome::Accepts && run.outputs.empty() && !result.has_passed())
      continue;
    if (attempt.outcome == Outcome::Accepts) {
      // Other inputs would show no more.
      if (record.runs.empty() && result.has_passed()) return {{runtime.name(), Outcome::Accepts}};
      attempt = {Outcome::Differs, "it wrote no outputs"};
    }
    keep_worst(record.outputs, attempt.outputs);
    if (!attempt.has_failed()) {
      record.runs.push_back(run.sizes);
      continue;
    }
    const Attempt before = runtime.attempt(original, run, tolerance);
    if (!before.has_failed() || result.has_passed()) {
      record.outcome = attempt.outcome;
      record.log = attempt.log;
      record.fails_on_original = before.has_failed();
      result.reason = describe_failure(runtime, attempt, run);
    }
    if (!before.has_failed()) result.regression = run;
    // Other sizes may show more, but they are not worth another wait.
    if (result.regression || attempt.has_timed_out || before.has_timed_out) break;
  }
  return result;
}

void add_to(Comparison& comparison, const RuntimeComparison& there, const ir::Model& other,
            Context& context) {
  using enum Comparison::Verdict;
  const Comparison::Runtime& record = comparison.runtime.emplace(there.record);
  if (!there.has_passed()) {
    if (comparison.verdict == NotVerified && record.outcome == Outcome::NotRun)
      return comparison.notes.push_back(record.name + " was not run");
    if (comparison.verdict == NotVerified) comparison.notes.push_back(comparison.reason);
    comparison.verdict = there.regression ? Differ : NotVerified;
    comparison.reason = there.reason;
    // Errors within the tolerance would seem to contradict that.
    comparison.outputs = record.outputs;
  } else if (comparison.verdict == NotVerified && record.outcome == Outcome::Agrees &&
             lacks_builtin_kernel(other, context)) {
    comparison.notes.push_back(fmt::format("the verdict rests on the outputs of {}, since {}",
                                           record.name, std::exchange(comparison.reason, {})));
    comparison.verdict = Agree;
    comparison.runs = record.runs;
    comparison.outputs = record.outputs;
    comparison.exercised.reset();
  }
}

void judge_models(Comparison& comparison, UserRuntime& runtime, const ir::Model& original,
                  const ir::Model& other) {
  if (comparison.verdict == Comparison::Verdict::Differ) return;
  Context& context = runtime.context();
  const Tolerance tolerance = tolerance_elsewhere(context.options().fidelity, context);
  add_to(comparison, compare_there(runtime, original, other, tolerance), other, context);
}

}  // namespace regraft::verify
