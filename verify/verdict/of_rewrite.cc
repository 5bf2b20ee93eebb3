// A run is checked in parts, each against the model that it starts from. Most runs have one. A new
// part starts at a requested change after which the earlier model's results no longer apply.

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/ports.h"
#include "verify/models/expectation.h"
#include "verify/verdict/culprit.h"
#include "verify/verdict/new_ends.h"
#include "verify/verdict/region_check.h"
#include "verify/verdict/stages.h"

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
    const bool specializes =
        each.as<RequestedChange::Specialized>() || each.as<RequestedChange::Ends>();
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

std::string describe(const Trace::Region& region) {
  return fmt::format("step {}, of '{}' ({}), at {}", region.step, region.author.id,
                     region.author.source, region.place);
}

/// One part, against the model that it starts from.
class PartChecker {
 public:
  PartChecker(Context& context, const Replay& run, const NewEnds& ends, Part part,
              const Expectation& expectation)
      : context_(context), run_(run), ends_(ends), part_(part), expectation_(expectation) {
    const CompareOptions& options = context.options();
    // The regions have tolerances of their own, so the loosest will do for the outputs.
    tolerance_ = expectation.widened({run.audit.firing_log().fidelity, options.atol, options.rtol});
    tolerance_.assumes_finite = tolerance_.fidelity >= Fidelity::Finite;
    constexpr double kUsualLossyFraction = 1e-2;
    for (const auto& [id, tally] : run.audit.summary()) {
      const std::optional<double> stated =
          tally.fired > 0 ? stated_tolerance(id, run.target) : std::nullopt;
      if (!stated) continue;
      tolerance_.stated = std::max({*stated, tolerance_.stated.value_or(0), kUsualLossyFraction});
      tolerance_.least_scale = 1;
    }
  }

  Comparison check(std::span<const Trace> traces) {
    context_.begin("running the new model");
    outputs_ = compare_after(part_.last);
    Comparison& comparison = outputs_.comparison;
    std::ranges::copy(expectation_.notes(), std::back_inserter(comparison.notes));
    try {
      if (expectation_.obstacle().empty()) compare_regions(traces);
      conclude();
    } catch (const OutOfTime&) {
      if (comparison.verdict != Verdict::Differ || !outputs_.differences.empty()) throw;
    }
    if (comparison.verdict == Verdict::Differ && part_.first != part_.last) find_culprit();
    return comparison;
  }

  std::size_t unexercised() const { return regions_.unexercised.size(); }

 private:
  /// The model after the latest change of the interface up to `step`.
  ir::Model stand_in(std::size_t step) const {
    std::size_t settled = part_.first;
    for (const RequestedChange& each : part_.requested_changes)
      settled = each.step <= step && each.changes_interface() ? each.step : settled;
    return run_.after(settled).model;
  }

  OutputCheck compare_after(std::size_t step) const {
    const ir::Model interface = stand_in(step);
    const auto compare = [&](const ir::Model& model) {
      return expectation_.after(step, interface)
          .compare(model, Form::Saved, tolerance_, /*is_rewrite=*/true);
    };
    return step == run_.audit.firing_count() ? compare(run_.result)
                                             : compare(run_.after(step).model);
  }

  std::optional<FormerOutputs> compare_former_outputs(std::size_t step) const {
    if (!ends_.has_former_outputs(part_.first) || step == part_.first) return std::nullopt;
    const ir::Model interface = stand_in(step);
    return ends_.compare_former_outputs(context_, expectation_.after(step, interface), part_.first,
                                        stand_in(step), run_.after(step).model, tolerance_);
  }

  void compare_regions(std::span<const Trace> traces) {
    for (const Trace& trace : traces) {
      if (trace.first_step < part_.first || trace.first_step >= part_.last || regions_.difference)
        continue;
      const ir::Model interface = stand_in(trace.first_step);
      const Reference reference = expectation_.after(trace.first_step, interface);
      regions_.add(context_, trace, reference.runs(), outputs_, run_.target);
      if (!outputs_.lacks_kernel) continue;
      outputs_.comparison.runs.clear();
      for (const Reference::Run& each : reference.runs())
        outputs_.comparison.runs.push_back(each.feeding.sizes);
    }
  }

  void conclude() {
    Comparison& comparison = outputs_.comparison;
    if (const auto& flaw = regions_.difference) {
      const std::string text = "inside the model, " + flaw->reason;
      if (comparison.verdict == Verdict::Differ) return comparison.notes.push_back(text);
      return set(Verdict::Differ, text);
    }
    if (!comparison.outputs.empty()) judge_former_outputs();
    if (has_former_output_differed_) return;
    if (!outputs_.differences.empty()) excuse_sensitive_outputs();
    if (outputs_.fails_only_if_empty && comparison.reason == outputs_.failure)
      excuse_requested_kernels();
    if (outputs_.lacks_kernel) excuse_requested_nodes();
    if (comparison.verdict != Verdict::Agree) return;

    if (const auto& flaw = regions_.unreached) {
      return set(Verdict::NotVerified,
                 fmt::format("on all inputs that were tried, the region of {} {}",
                             describe(flaw->region), flaw->reason));
    }
    if (outputs_.blank_output) {
      const std::string text = fmt::format(
          "output '{}' is empty or NaN on all inputs that were tried", *outputs_.blank_output);
      if (!regions_.not_run.empty()) return set(Verdict::NotVerified, text);
      comparison.notes.push_back(text + ", so only the regions are compared");
    }
    if (!regions_.not_run.empty()) {
      comparison.notes.push_back(fmt::format(
          "some regions cannot be run alone, and are compared only by the outputs; the first is {}",
          describe(regions_.not_run.front())));
    }
  }

  /// If they agree, and all regions do, then what a rule has made of them differs only by a tie.
  void judge_former_outputs() {
    const std::optional<FormerOutputs> former = compare_former_outputs(part_.last);
    if (!former) return;
    has_former_output_differed_ = !former->difference.empty();
    if (has_former_output_differed_) return set(Verdict::Differ, former->difference);
    Comparison& comparison = outputs_.comparison;
    comparison.notes.push_back(former->agreement);
    const auto is_new = [&](const OutputCheck::Difference& difference) {
      return ends_.has_made(comparison.outputs[difference.output].name, part_.first);
    };
    if (outputs_.differences.empty() || !std::ranges::all_of(outputs_.differences, is_new)) return;
    outputs_.differences.clear();
    if (!regions_.not_run.empty() && !outputs_.failed_run) {
      return set(Verdict::NotVerified,
                 fmt::format("the new outputs differ, perhaps only by a tie, and the region of {} "
                             "cannot be run alone",
                             describe(regions_.not_run.front())));
    }
    comparison.notes.emplace_back(
        "the new outputs differ only where that much changes a choice, such as the largest score");
    set(outputs_.failed_run ? Verdict::Differ : Verdict::Agree, outputs_.failure);
  }

  void excuse_sensitive_outputs() {
    const ir::Model interface = stand_in(part_.last);
    if (!expectation_.after(part_.last, interface)
             .beyond_sensitivity(outputs_.differences, tolerance_)
             .empty())
      return;
    const std::string text = "the outputs swing as much in the original when its last bits change";
    if (!regions_.not_run.empty()) {
      return set(Verdict::NotVerified, fmt::format("{}, and the region of {} cannot be run alone",
                                                   text, describe(regions_.not_run.front())));
    }
    outputs_.comparison.notes.push_back(
        text + ", so the model is verified region by region, and no rule is at fault");
    set(outputs_.failed_run ? Verdict::Differ : Verdict::Agree, outputs_.failure);
  }

  /// Fused and lowered ops, and freed sizes, may refuse an empty input, so the default target makes
  /// them only on request.
  void excuse_requested_kernels() {
    const auto& flaw = regions_.failure;
    if (!flaw && std::ranges::any_of(part_.requested_changes,
                                     &RequestedChange::as<RequestedChange::Freed>)) {
      outputs_.comparison.notes.push_back(outputs_.comparison.reason);
      return set(Verdict::Agree, "");
    }
    const bool is_requested = run_.options.opset || run_.target.name != "default";
    if (!is_requested || !flaw || flaw->region.author.kind != engine::Author::Kind::BuiltinRule)
      return;
    outputs_.comparison.notes.push_back(
        fmt::format("after '{}', {}", flaw->region.author.id, outputs_.comparison.reason));
    set(Verdict::Agree, "");
  }

  /// The user has asked for a node that the runtime has no kernel for.
  void excuse_requested_nodes() {
    const auto is_requested = [&](const Trace::Region& region) {
      return std::ranges::count(part_.requested_changes, region.step, &RequestedChange::step) > 0;
    };
    if (regions_.not_run.empty() || !std::ranges::all_of(regions_.not_run, is_requested)) return;
    for (const Trace::Region& region : std::exchange(regions_.not_run, {})) {
      outputs_.comparison.notes.push_back(fmt::format(
          "the node that replaces {} is not run; only what lies before and after it is compared",
          region.place));
    }
    set(Verdict::Agree, "");
  }

  void set(Verdict verdict, std::string reason) {
    outputs_.comparison.verdict = verdict;
    outputs_.comparison.reason = std::move(reason);
  }

  /// Where no region is at fault, errors have added up, or the fault is in the model as a whole.
  void find_culprit() {
    Comparison& comparison = outputs_.comparison;
    if (context_.options().on_difference) context_.options().on_difference(comparison);
    const auto& flaw = regions_.difference ? regions_.difference : regions_.failure;
    if (flaw)
      comparison.culprit = culprit_by(flaw->region.step, flaw->region.author, {flaw->region.place});
    const auto search = [&] {
      context_.begin("looking for the firing at fault");
      const std::size_t step =
          flaw ? flaw->region.step
               : first_failing_step(part_.first, part_.last, [&](std::size_t middle) {
                   if (has_former_output_differed_)
                     return !compare_former_outputs(middle)
                                 .value_or(FormerOutputs())
                                 .difference.empty();
                   return compare_after(middle).comparison.verdict == Verdict::Differ;
                 });
      comparison.culprit = describe_culprit(step, run_);
      const ir::Model interface = stand_in(step - 1);
      const Reference reference = expectation_.after(step - 1, interface);
      add_example(*comparison.culprit, run_,
                  reference.runs().empty() ? Feeding() : reference.runs().front().feeding);
    };
    if (!context_.until(std::max(context_.time_used() + 0.5, 1.0), search) && !comparison.culprit)
      comparison.notes.emplace_back("the time budget ran out before the firing at fault was found");
  }

  Context& context_;
  const Replay& run_;
  const NewEnds& ends_;
  Part part_;
  const Expectation& expectation_;
  Tolerance tolerance_;
  OutputCheck outputs_;
  RegionCheck regions_;
  bool has_former_output_differed_ = false;
};

class RewriteChecker {
 public:
  RewriteChecker(Context& context, const Replay& run)
      : context_(context),
        run_(run),
        ends_(run),
        parts_(parts_of(run.audit)),
        traces_(record_traces(run, context.meanings())) {}

  Comparison check_all() {
    Comparison comparison;
    for (const Part& part : parts_) {
      const std::vector<std::string> notes = std::move(comparison.notes);
      comparison = check(part, context_.options());
      comparison.notes.insert(comparison.notes.begin(), notes.begin(), notes.end());
      if (comparison.verdict != Verdict::Agree) break;
    }
    if (comparison.verdict == Verdict::Agree && parts_.size() > 1) {
      comparison.notes.push_back(fmt::format(
          "the model is compared in {} parts; the errors are those of the last, from step {} on",
          parts_.size(), parts_.back().first + 1));
    }
    ends_.disclose(comparison);
    comparison.firings = run_.audit.firing_count();
    if (!comparison.runs.empty() && comparison.verdict != Verdict::Differ)
      comparison.exercised = *comparison.firings - unexercised_ - ends_.firing_count();
    return comparison;
  }

 private:
  Comparison check(Part part, CompareOptions options) {
    ir::Model original = run_.after(part.first).model;
    const std::vector<std::string> ports = engine::names_of(engine::inputs_of(original));
    const auto is_foreign = [&](const auto& given) {
      return std::ranges::count(ports, given.first) == 0;
    };
    // With several parts, each takes those of the given inputs that it has.
    std::vector<std::string> unused;
    ends_.fit(options, original, part.first, unused);
    if (parts_.size() > 1 && !ends_.has_changed_inputs(part.first))
      std::erase_if(options.feeds, is_foreign);
    const auto from_the_cut = [&](const std::string& reason) {
      Comparison comparison =
          check({part.first + 1, part.last, part.requested_changes.subspan(1)}, options);
      comparison.notes.push_back("the cut itself is not compared, since " + reason);
      return comparison;
    };
    if (part.cut() && (std::ranges::any_of(options.feeds, is_foreign) ||
                       std::ranges::any_of(options.shapes, is_foreign) ||
                       (!options.samples.empty() &&
                        std::ranges::any_of(given_samples(options, ports).front(), is_foreign))))
      return from_the_cut("values are given for it");
    const Expectation expectation(context_, std::move(original),
                                  part.first == 0 ? Form::Read : Form::Any, part.requested_changes,
                                  options);
    if (part.cut() && !expectation.obstacle().empty()) return from_the_cut(expectation.obstacle());

    PartChecker checker(context_, run_, ends_, part, expectation);
    Comparison comparison = checker.check(traces_);
    std::ranges::move(unused, std::back_inserter(comparison.notes));
    unexercised_ += checker.unexercised();
    return comparison;
  }

  Context& context_;
  const Replay& run_;
  NewEnds ends_;
  std::vector<Part> parts_;
  std::vector<Trace> traces_;
  std::size_t unexercised_ = 0;
};

}  // namespace

Comparison compare_outputs_and_regions(Context& context, const Replay& run) {
  context.begin("repeating the rewrite");
  return RewriteChecker(context, run).check_all();
}

}  // namespace regraft::verify
