#include "verify/runtimes/compare_there.h"

#include <fmt/format.h>

#include <utility>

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
    if (std::pair(!outputs[i].agrees, outputs[i].largest_error) >
        std::pair(!worst[i].agrees, worst[i].largest_error))
      worst[i] = outputs[i];
  }
}

}  // namespace

Attempt attempt_there(UserRuntime& runtime, const ir::Model& model, const ExpectedRun& run,
                      const Tolerance& tolerance) {
  if (tolerance.fidelity != Fidelity::Lossy) return runtime.attempt(model, run, tolerance);
  return runtime.attempt(model, with_own_outputs(run, model, runtime.options()), tolerance);
}

RuntimeComparison compare_there(UserRuntime& runtime, const ir::Model& original,
                                const ir::Model& other, const ExpectedRuns& expected,
                                const Tolerance& tolerance) {
  RuntimeComparison result{.record = {.name = runtime.name()}};
  Comparison::Runtime& record = result.record;
  if (expected.runs.empty()) {
    record.outcome = Outcome::NotRun;
    result.reason = fmt::format("{} was not run, since {}", runtime.name(), expected.obstacle);
  }
  for (const ExpectedRun& run : expected.runs) {
    Attempt attempt = attempt_there(runtime, other, run, tolerance);
    if (attempt.outcome == Outcome::Accepts) {
      // A converter would say the same of any other inputs.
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

void add_to(Comparison& comparison, RuntimeComparison there, const ir::Model& other,
            const CompareOptions& options) {
  using enum Comparison::Verdict;
  const Comparison::Runtime& record = comparison.runtime.emplace(std::move(there.record));
  if (!there.has_passed()) {
    const bool has_run = record.outcome != Outcome::NotRun;
    if (comparison.verdict == NotVerified && !has_run)
      return comparison.notes.push_back(record.name + " was not run");
    if (comparison.verdict == NotVerified) comparison.notes.push_back(comparison.reason);
    comparison.verdict = has_run && !record.fails_on_original ? Differ : NotVerified;
    comparison.reason = std::move(there.reason);
  } else if (comparison.verdict == NotVerified && record.outcome == Outcome::Agrees &&
             is_refused_by_builtin_runtime(other, options)) {
    comparison.notes.push_back(fmt::format("only the outputs in {} are compared, since {}",
                                           record.name, std::exchange(comparison.reason, {})));
    comparison.verdict = Agree;
    comparison.runs = record.runs;
  }
}

void judge_models(Comparison& comparison, UserRuntime& runtime, const ir::Model& original,
                  const ir::Model& other, const CompareOptions& options) {
  if (comparison.verdict == Comparison::Verdict::Differ) return;
  add_to(comparison,
         compare_there(runtime, original, other, expected_runs(original, options),
                       tolerance_elsewhere(options.fidelity, options)),
         other, options);
}

}  // namespace regraft::verify
