// A requested change of the inputs or outputs starts a new part of the run. The models of a part
// are measured against the one that it starts from, which the built-in runtime has tied to the
// original.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "verify/runtimes/compare_there.h"
#include "verify/verdict/culprit.h"
#include "verify/verdict/stages.h"

namespace regraft::verify {
namespace {

/// A runner goes by places, so new names do not matter.
bool changes_what_a_runner_gets(const engine::RequestedChange& change) {
  using Change = engine::RequestedChange;
  return change.as<Change::Specialized>() || change.as<Change::Cut>() ||
         change.as<Change::Retyped>() || change.as<Change::Freed>() || change.as<Change::Ends>();
}

class RuntimeSearch {
 public:
  RuntimeSearch(UserRuntime& runtime, const Replay& run)
      : runtime_(runtime),
        run_(run),
        tolerance_(tolerance_elsewhere(run.audit.firing_log().fidelity, runtime.context())) {
    for (const engine::RequestedChange& each : run.audit.firing_log().requested_changes) {
      if (changes_what_a_runner_gets(each) && each.step != starts_.back())
        starts_.push_back(each.step);
      if (const auto* precision = each.as<engine::RequestedChange::Precision>())
        tolerance_.least_fraction =
            std::max(tolerance_.least_fraction, fraction_for(precision->half));
    }
  }

  RuntimeComparison compare_result() const { return compare_part(starts_.back(), run_.result); }

  /// Given a failure on the result, the step after which the runtime starts to fail. Nothing if it
  /// fails on the original too.
  std::optional<std::size_t> find_step(RuntimeComparison there) const {
    std::size_t part = starts_.size() - 1;
    std::size_t last = run_.audit.firing_count();
    for (; !there.regression; --part) {
      if (part == 0 || !there.record.fails_on_original) return std::nullopt;
      last = starts_[part] - 1;
      there = compare_part(starts_[part - 1], run_.after(last).model);
      if (there.has_passed()) return starts_[part];
    }
    if (last == starts_[part]) return std::nullopt;  // It has given two answers for one model.
    return first_failing_step(starts_[part], last, [&](std::size_t step) {
      return attempt_there(runtime_, run_.after(step).model, *there.regression, tolerance_)
          .has_failed();
    });
  }

 private:
  RuntimeComparison compare_part(std::size_t start, const ir::Model& model) const {
    return compare_there(runtime_, run_.after(start).model, model, tolerance_);
  }

  UserRuntime& runtime_;
  const Replay& run_;
  Tolerance tolerance_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace

void judge_rewrite(Comparison& comparison, UserRuntime& runtime, const Replay& run) {
  if (comparison.verdict == Comparison::Verdict::Differ) return;
  Context& context = runtime.context();
  const RuntimeSearch search(runtime, run);
  const RuntimeComparison there = search.compare_result();
  add_to(comparison, there, run.result, context);
  if (there.has_passed()) return;
  if (there.regression && context.options().on_difference)
    context.options().on_difference(comparison);
  try {
    context.begin("looking for the firing at fault in " + runtime.name());
    const std::optional<std::size_t> step = search.find_step(there);
    if (!step) return;
    comparison.verdict = Comparison::Verdict::Differ;
    comparison.runtime->fails_on_original = false;
    comparison.culprit = describe_culprit(*step, run);
  } catch (const OutOfTime&) {
    if (!there.regression) throw;
    comparison.notes.emplace_back("the time budget ran out before the firing at fault was found");
  }
}

}  // namespace regraft::verify
