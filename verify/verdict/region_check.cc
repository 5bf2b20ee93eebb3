#include "verify/verdict/region_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

#include "engine/edit/editor.h"
#include "verify/regions/interpreter.h"
#include "verify/regions/recorder.h"

namespace regraft::verify {
namespace {

using Reach = Interpreter::Reach;

class TraceListener final : public engine::Listener {
 public:
  TraceListener(const engine::FiringLog& log, Meanings& meanings) : meanings_(meanings) {
    for (const engine::RequestedChange& each : log.requested_changes) {
      if (each.changes_interface()) boundaries_.insert(each.step);
    }
  }

  void committing(const engine::Author& author, const engine::Edit& edit,
                  const engine::Plan& plan) override {
    if (boundaries_.contains(steps_ + 1)) return;
    if (!std::exchange(is_open_, true))
      recorders_.emplace_back(steps_, Recorder(edit.model(), edit.facts(), meanings_));
    recorders_.back().second.record(steps_ + 1, author, edit, plan);
  }

  void fired(const engine::Author& /*author*/, const engine::Outcome& /*outcome*/,
             engine::Editor& /*editor*/) override {
    if (boundaries_.contains(++steps_)) is_open_ = false;
  }

  std::vector<Trace> finish() && {
    std::vector<Trace> traces;
    for (auto& [step, recorder] : recorders_)
      traces.emplace_back(std::move(recorder).finish()).first_step = step;
    return traces;
  }

 private:
  Meanings& meanings_;
  std::set<std::size_t> boundaries_;
  std::size_t steps_ = 0;
  bool is_open_ = false;
  std::deque<std::pair<std::size_t, Recorder>> recorders_;
};

Tolerance tolerance_of(const engine::Author& author, const engine::Target& target,
                       const CompareOptions& options) {
  Tolerance tolerance{author.fidelity, options.atol, options.rtol};
  tolerance.only_loosens = true;
  tolerance.assumes_finite = author.fidelity >= Fidelity::Finite;
  if (author.fidelity != Fidelity::Lossy) return tolerance;
  tolerance.stated = stated_tolerance(author.id, target);
  // Float16 has few digits for tiny values.
  if (tolerance.stated || author.kind == engine::Author::Kind::Pass) tolerance.least_scale = 1;
  return tolerance;
}

}  // namespace

std::vector<Trace> record_traces(const Replay& run, Meanings& meanings) {
  TraceListener listener(run.audit.firing_log(), meanings);
  ir::Model model = run.after(0).model;
  run.repeat(model, run.audit.firing_count(), &listener);
  return std::move(listener).finish();
}

std::optional<double> stated_tolerance(const std::string& id, const engine::Target& target) {
  const auto rule = target.find_rule(id);
  return rule ? rule->tolerance : std::nullopt;
}

void RegionCheck::add(Context& context, const Trace& trace, std::span<const Reference::Run> runs,
                      const OutputCheck& suspects, const engine::Target& target) {
  Interpreter interpreter(context, trace, [&](const engine::Author& author) {
    return tolerance_of(author, target, context.options());
  });
  const auto first_with = [&](std::string Interpreter::Finding::* text) -> std::optional<Flaw> {
    for (std::size_t i = 0; const Interpreter::Finding& finding : interpreter.findings()) {
      if (!(finding.*text).empty()) return Flaw{trace.regions[i], finding.*text};
      ++i;
    }
    return std::nullopt;
  };
  const auto is_unreached = [&](std::size_t region) {
    const Reach reach = interpreter.findings()[region].reach;
    return (reach == Reach::NotEntered || reach == Reach::Blank) &&
           !trace.scopes[trace.regions[region].scope].is_dead;
  };
  const auto regions = std::views::iota(std::size_t{0}, trace.regions.size());

  const auto is_blank = [&](std::size_t region) {
    return interpreter.findings()[region].reach == Reach::Blank;
  };

  double quickest = 1;
  for (std::size_t run = 0; run < runs.size() && !difference; ++run) {
    const Feeding& feeding = runs[run].feeding;
    const auto work = [&] {
      context.begin(fmt::format("comparing regions in run {} of {}", run + 1, runs.size()));
      interpreter.run(feeding);
    };
    const double start = context.time_used();
    const double share = std::ranges::any_of(regions, is_unreached) ? 0.9 : 0.5;
    if (feeding.is_required || suspects.failed_run == run ||
        std::ranges::count(suspects.differences, run, &OutputCheck::Difference::run) > 0) {
      work();
    } else if (start + quickest > share) {
      context.note_omission();
      continue;
    } else if (!context.until(share + 0.1, work)) {
      context.note_omission();
      interpreter.forget_sessions();
    }
    quickest = std::min(quickest, context.time_used() - start);
    difference = first_with(&Interpreter::Finding::difference);
    if (suspects.failed_run == run && !failure)
      failure = first_with(&Interpreter::Finding::failure);
    if (feeding.is_required && !difference && std::ranges::any_of(regions, is_blank))
      interpreter.run(feeding, /*selects_some=*/true);
  }

  for (const std::size_t i : regions) {
    const Trace::Region& region = trace.regions[i];
    const Reach reach = interpreter.findings()[i].reach;
    if (reach != Reach::Compared) unexercised.insert(region.step);
    if (reach == Reach::NotRun && !trace.scopes[region.scope].is_dead) not_run.push_back(region);
    if (!unreached && is_unreached(i))
      unreached = {region, reach == Reach::Blank ? "gave only empty tensors or NaN" : "never ran"};
  }
}

}  // namespace regraft::verify
