// A run is checked in parts, each against the model that it starts from. Most runs have one. A new
// part starts at a requested change after which the earlier model's results no longer apply.

#include "verify/bisect/bisect.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/driver/driver.h"
#include "engine/edit/ports.h"
#include "graph/io/load.h"
#include "verify/bisect/culprit.h"
#include "verify/models/bypass.h"
#include "verify/models/expectation.h"

namespace regraft::verify {
namespace {

using engine::RequestedChange;
using Verdict = Comparison::Verdict;

/// The firings after `first`, up to `last`.
struct Part {
  std::size_t first, last;
  std::span<const RequestedChange> requested_changes;

  const RequestedChange::Cut* cut() const {
    return requested_changes.empty() ? nullptr : requested_changes[0].as<RequestedChange::Cut>();
  }
};

std::vector<Part> parts_of(const engine::Audit& audit) {
  const std::span<const RequestedChange> all = audit.firing_log().requested_changes;
  std::vector<Part> parts;
  Part part{};
  for (const RequestedChange& each : all) {
    // The values at a cut are the original's, and cannot be chosen to suit a type or a batch.
    const bool needs_own_inputs =
        part.cut() && !part.cut()->new_inputs.empty() &&
        (each.as<RequestedChange::Retyped>() || each.as<RequestedChange::Freed>());
    const bool specializes = each.as<RequestedChange::Specialized>() != nullptr;
    if (specializes || needs_own_inputs || each.as<RequestedChange::Cut>()) {
      part.last = each.step - 1;
      if (part.last > part.first) parts.push_back(part);
      part = {.first = specializes ? each.step : each.step - 1};
    }
    if (!specializes)
      part.requested_changes = {
          part.requested_changes.empty() ? &each : part.requested_changes.data(), &each + 1};
  }
  part.last = audit.firing_count();
  parts.push_back(part);
  return parts;
}

class Checker {
 public:
  Checker(const ir::Model& result, const engine::Target& target,
          const RewriteOptions& rewrite_options, const engine::Audit& audit,
          analysis::Worker& worker)
      : result_(result),
        target_(target),
        rewrite_options_(rewrite_options),
        audit_(audit),
        worker_(worker) {}

  /// With several parts, each takes those of the given inputs that it has.
  Comparison check(Part part, CompareOptions options, bool is_only_part) const {
    ir::Model original = replay(part.first).model;
    const auto is_foreign = [ports =
                                 engine::names_of(engine::inputs_of(original))](const auto& given) {
      return std::ranges::count(ports, given.first) == 0;
    };
    if (!is_only_part) std::erase_if(options.feeds, is_foreign);
    const auto from_the_cut = [&](const std::string& reason) {
      Comparison comparison = check({part.first + 1, part.last, part.requested_changes.subspan(1)},
                                    options, is_only_part);
      comparison.notes.push_back("the cut itself is not compared, since " + reason);
      return comparison;
    };
    if (part.cut() && std::ranges::any_of(options.feeds, is_foreign))
      return from_the_cut("values are given for it");
    const Expectation expectation(worker_, std::move(original), part.requested_changes, options);
    if (part.cut() && !expectation.obstacle().empty()) return from_the_cut(expectation.obstacle());

    const Tolerance tolerance =
        expectation.widened({audit_.firing_log().fidelity, options.atol, options.rtol});
    Comparison comparison = compare_after(part.last, part, expectation, tolerance);
    std::ranges::copy(expectation.notes(), std::back_inserter(comparison.notes));
    if (comparison.verdict != Verdict::Differ || part.first == part.last) return comparison;

    std::size_t right = part.first;
    std::size_t wrong = part.last;
    while (wrong - right > 1) {
      const std::size_t middle = std::midpoint(right, wrong);
      const Verdict verdict = compare_after(middle, part, expectation, tolerance).verdict;
      (verdict == Verdict::Differ ? wrong : right) = middle;
    }
    const ir::Model before = replay(right).model;
    comparison.culprit =
        describe_culprit(wrong, replay(right).model, replay(wrong).audit.firing_log(), target_,
                         expectation.after(right, before));
    return comparison;
  }

 private:
  struct Replay {
    ir::Model model;
    engine::Audit audit;
  };

  Replay replay(std::size_t steps) const {
    ir::Model model = ir::reload_model(result_);
    RewriteOptions options = steps == 0 ? RewriteOptions() : rewrite_options_;
    options.stop_after = steps;
    options.detailed_audit = false;
    const engine::Target nothing;
    engine::Audit audit = engine::run_target(model, steps == 0 ? nothing : target_, options);
    return {std::move(model), std::move(audit)};
  }

  Comparison compare_after(std::size_t step, const Part& part, const Expectation& expectation,
                           const Tolerance& tolerance) const {
    // Only a requested change may change the interface.
    std::size_t settled = part.first;
    for (const RequestedChange& each : part.requested_changes)
      settled = each.step <= step ? each.step : settled;
    const ir::Model stand_in = replay(settled).model;
    const auto compare = [&](const ir::Model& model) {
      return expectation.after(step, stand_in)
          .compare(model, tolerance, /*may_lose_defaults=*/true);
    };
    Comparison whole =
        step == audit_.firing_count() ? compare(result_) : compare(replay(step).model);
    if (whole.verdict != Verdict::NotVerified || !expectation.obstacle().empty() ||
        std::ranges::none_of(part.requested_changes, &RequestedChange::as<RequestedChange::Region>))
      return whole;
    return compare_around_regions(replay(step).model, step, part.requested_changes, expectation,
                                  tolerance)
        .value_or(std::move(whole));
  }

  const ir::Model& result_;
  const engine::Target& target_;
  const RewriteOptions& rewrite_options_;
  const engine::Audit& audit_;
  analysis::Worker& worker_;
};

}  // namespace

Comparison verify_rewrite(const ir::Model& result, const engine::Target& target,
                          const RewriteOptions& rewrite_options, const engine::Audit& audit,
                          const CompareOptions& options) {
  // Bisecting repeats the rewrite, which the caller must be able to interrupt too.
  RewriteOptions repeated = rewrite_options;
  repeated.on_wait = options.on_wait;
  if (options.on_wait) repeated.on_progress = [&](auto... /*progress*/) { options.on_wait(); };
  analysis::Worker worker = worker_for(options);
  const Checker checker(result, target, repeated, audit, worker);
  const std::vector<Part> parts = parts_of(audit);
  Comparison comparison;
  for (const Part& part : parts) {
    const std::vector<std::string> notes = std::move(comparison.notes);
    comparison = checker.check(part, options, parts.size() == 1);
    comparison.notes.insert(comparison.notes.begin(), notes.begin(), notes.end());
    if (comparison.verdict != Verdict::Agree) return comparison;
  }
  if (parts.size() > 1) {
    comparison.notes.push_back(fmt::format(
        "the model is compared in {} parts; the errors are those of the last, from step {} on",
        parts.size(), parts.back().first + 1));
  }
  return comparison;
}

}  // namespace regraft::verify
