// A change of interface that was asked for starts a new part of the run. The models of a part are
// measured against the one that it starts from, which the built-in runtime has tied to the
// original.

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "engine/edit/ports.h"
#include "verify/runtimes/compare_there.h"
#include "verify/verdict/culprit.h"
#include "verify/verdict/stages.h"

namespace regraft::verify {
namespace {

using engine::RequestedChange;

/// A runner goes by places, so new names do not matter.
bool starts_a_part(const RequestedChange& change) {
  return change.as<RequestedChange::Specialized>() || change.as<RequestedChange::Cut>() ||
         change.as<RequestedChange::Retyped>() || change.as<RequestedChange::Freed>();
}

class FailureSearch {
 public:
  FailureSearch(UserRuntime& runtime, const Replay& run, const CompareOptions& options)
      : runtime_(runtime),
        run_(run),
        options_(options),
        tolerance_(tolerance_elsewhere(run.audit.firing_log().fidelity, options)) {
    constexpr double kInFloat16 = 0.02;
    for (const RequestedChange& each : run.audit.firing_log().requested_changes) {
      if (starts_a_part(each) && each.step != starts_.back()) starts_.push_back(each.step);
      if (each.as<RequestedChange::Halved>()) tolerance_.least_fraction = kInFloat16;
    }
  }

  RuntimeComparison compare_result(const ir::Model& result) const {
    return compare_part(starts_.back(), result);
  }

  /// The first step after which the runtime fails, as it does after the `last`. Nothing if it fails
  /// on the original too.
  std::optional<std::size_t> find_step(RuntimeComparison there, std::size_t last) const {
    for (std::size_t part = starts_.size() - 1; !there.regression; --part) {
      if (part == 0 || !there.record.fails_on_original) return std::nullopt;
      last = starts_[part] - 1;
      there = compare_part(starts_[part - 1], run_.after(last).model);
      if (there.has_passed()) return starts_[part];
    }
    const std::size_t works = *std::prev(std::ranges::upper_bound(starts_, last));
    if (last == works) return std::nullopt;
    return first_failing_step(works, last, [&](std::size_t step) {
      return runtime_.attempt(run_.after(step).model, *there.regression, tolerance_).has_failed();
    });
  }

 private:
  RuntimeComparison compare_part(std::size_t start, const ir::Model& model) const {
    const ir::Model original = run_.after(start).model;
    CompareOptions options = options_;
    const std::vector<ir::Declaration> inputs = engine::inputs_of(original);
    const auto is_gone = [&](const auto& given) {
      return !engine::find_named(inputs, given.first);
    };
    std::erase_if(options.feeds, is_gone);
    std::erase_if(options.shapes, is_gone);
    return compare_there(runtime_, original, model, expected_runs(original, options), tolerance_);
  }

  UserRuntime& runtime_;
  const Replay& run_;
  const CompareOptions& options_;
  Tolerance tolerance_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace

void judge_rewrite(Comparison& comparison, UserRuntime& runtime, const Replay& run,
                   const CompareOptions& options) {
  if (comparison.verdict == Comparison::Verdict::Differ) return;
  const FailureSearch search(runtime, run, options);
  RuntimeComparison there = search.compare_result(run.result);
  if (const std::optional<std::size_t> step = search.find_step(there, run.audit.firing_count())) {
    comparison.culprit = describe_culprit(*step, run);
    there.record.fails_on_original = false;
  }
  add_to(comparison, std::move(there), run.result, options);
}

}  // namespace regraft::verify
