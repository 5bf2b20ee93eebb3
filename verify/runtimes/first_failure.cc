// A change of interface that was asked for starts a new part of the run. The models of a part are
// measured against the one that it starts from, which the built-in runtime has tied to the
// original.

#include "verify/runtimes/first_failure.h"

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "engine/driver/driver.h"
#include "engine/edit/ports.h"
#include "graph/io/load.h"
#include "verify/runtimes/compare_there.h"

namespace regraft::verify {
namespace {

using engine::RequestedChange;

/// A rewrite that was stopped early.
struct Snapshot {
  ir::Model model;
  engine::FiringLog firing;
};
/// Step 0 gives the model as it was loaded.
using SnapshotAfter = absl::FunctionRef<Snapshot(std::size_t step)>;

/// A runner goes by places, so new names do not matter.
bool starts_a_part(const RequestedChange& change) {
  return change.as<RequestedChange::Specialized>() || change.as<RequestedChange::Cut>() ||
         change.as<RequestedChange::Retyped>() || change.as<RequestedChange::Freed>();
}

class FailureSearch {
 public:
  FailureSearch(UserRuntime& runtime, const engine::FiringLog& log, SnapshotAfter snapshot_after,
                const CompareOptions& options)
      : runtime_(runtime),
        snapshot_after_(snapshot_after),
        options_(options),
        tolerance_(tolerance_elsewhere(log.fidelity, options)) {
    constexpr double kInFloat16 = 0.02;
    for (const RequestedChange& each : log.requested_changes) {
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
      there = compare_part(starts_[part - 1], snapshot_after_(last).model);
      if (there.has_passed()) return starts_[part];
    }
    std::size_t works = *std::prev(std::ranges::upper_bound(starts_, last));
    while (last - works > 1) {
      const std::size_t middle = std::midpoint(works, last);
      const Attempt attempt =
          attempt_there(runtime_, snapshot_after_(middle).model, *there.regression, tolerance_);
      (attempt.has_failed() ? last : works) = middle;
    }
    return last > works ? std::optional(last) : std::nullopt;
  }

 private:
  RuntimeComparison compare_part(std::size_t start, const ir::Model& model) const {
    const ir::Model original = snapshot_after_(start).model;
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
  SnapshotAfter snapshot_after_;
  const CompareOptions& options_;
  Tolerance tolerance_;
  std::vector<std::size_t> starts_{0};
};

Comparison::Culprit culprit_at(std::size_t step, SnapshotAfter snapshot_after) {
  const engine::FiringLog firing = snapshot_after(step).firing;
  Comparison::Culprit culprit{step, firing.author.id, firing.author.source};
  snapshot_after(step - 1).model.for_each_node([&](const ir::Node& node) {
    const auto is_in = [&](const auto& ids) { return std::ranges::count(ids, node.id) > 0; };
    if ((is_in(firing.removed) || is_in(firing.superseded)) && !node.is("Constant"))
      culprit.nodes.push_back(ir::describe(node));
  });
  // What a flag has asked for cannot be switched off.
  if (!culprit.source.starts_with("--")) culprit.remedy = "--disable " + culprit.rule;
  return culprit;
}

}  // namespace

void judge_rewrite(Comparison& comparison, UserRuntime& runtime, const ir::Model& result,
                   const engine::Target& target, const RewriteOptions& rewrite_options,
                   const engine::Audit& audit, const CompareOptions& options) {
  if (comparison.verdict == Comparison::Verdict::Differ) return;
  const auto snapshot_after = [&](std::size_t step) {
    Snapshot snapshot{ir::reload_model(result)};
    if (step == 0) return snapshot;
    RewriteOptions shortened = rewrite_options;
    shortened.stop_after = step;
    shortened.detailed_audit = false;
    shortened.on_wait = options.on_wait;
    if (options.on_wait) shortened.on_progress = [&](auto... /*progress*/) { options.on_wait(); };
    snapshot.firing = engine::run_target(snapshot.model, target, shortened).firing_log();
    return snapshot;
  };
  const FailureSearch search(runtime, audit.firing_log(), snapshot_after, options);
  RuntimeComparison there = search.compare_result(result);
  if (const std::optional<std::size_t> step = search.find_step(there, audit.firing_count())) {
    comparison.culprit = culprit_at(*step, snapshot_after);
    there.record.fails_on_original = false;
  }
  add_to(comparison, std::move(there), result, options);
}

}  // namespace regraft::verify
