#include "engine/driver/driver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "engine/driver/end_rules.h"
#include "engine/driver/lost_sharding.h"
#include "engine/driver/rule_runner.h"
#include "engine/driver/schedule.h"
#include "engine/driver/undone_rules.h"
#include "engine/edit/editor.h"
#include "engine/edit/invariants.h"
#include "engine/passes/interface/freeze_initializers.h"
#include "graph/ir/novelty.h"
#include "graph/platform/system.h"
#include "graph/support/release.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

/// Calls `RewriteOptions::on_progress`.
class ProgressReporter final : public Listener {
 public:
  explicit ProgressReporter(const RewriteOptions& options) : options_(options) {}

  void stage_begins(const Stage& stage, Editor& editor) override {
    stage_ = stage.name;
    options_.on_progress(stage_, editor.firing_count());
  }

  void fired(const Author& /*author*/, const Outcome& /*outcome*/, Editor& editor) override {
    constexpr std::size_t kFiringsInAReport = 1000;
    if (editor.firing_count() % kFiringsInAReport == 0)
      options_.on_progress(stage_, editor.firing_count());
  }

 private:
  const RewriteOptions& options_;
  std::string_view stage_;
};

/// The rules and each pass take turns, round after round, until one in which nothing fires.
///
/// Facts that were gathered along the way may have another form than fresh ones, and so prove
/// other things. Each round therefore starts on renewed facts, which is what makes a second run
/// change nothing.
void run_stage(const Stage& stage, RunState& run, EndRules& ends) {
  Editor& editor = run.editor;
  const Timings::Lap stage_lap = run.timings.time_stage(stage.name);
  const std::size_t inferences = editor.inference_count(), firings = editor.firing_count();
  editor.notify(&Listener::stage_begins, stage, editor);
  RuleRunner rules(stage, run);
  for (bool is_first = true, is_quiet = false; !is_quiet; is_first = false) {
    const std::size_t before = editor.firing_count();
    ends.take_turns(stage);
    rules.sweep();
    for (const ConfiguredPass& pass : stage.passes) {
      if (pass.runs_once && !is_first) continue;
      editor.facts().refresh_all();
      const Timings::Lap lap = run.timings.time(pass.author);
      pass.run(editor, pass.author);
    }
    is_quiet = editor.firing_count() == before;
    editor.renew_facts();
  }
  Work work = rules.work();
  work.inferences = editor.inference_count() - inferences;
  work.firings = editor.firing_count() - firings;
  run.timings.record(work);
}

void mention_overridable_initializers(Editor& editor) {
  constexpr std::size_t kMany = 8;
  const std::size_t count = overridable_initializers(editor.model()).size();
  if (count < kMany) return;
  editor.warn(fmt::format(
      "{} initializers are also inputs, so callers may override them and nothing is folded into "
      "them; if no caller does, add --enable freeze-initializers",
      count));
}

void mention_held_back_folds(const Editor& editor, Audit& audit) {
  const std::uint64_t count = editor.folding.held_back_nodes;
  if (count == 0) return;
  audit.add_note(fmt::format(
      "Folding was held back by its budget at {}, which would add {} bytes; --fold-all lifts "
      "the budget.",
      counted(count, "node"), editor.folding.held_back_bytes));
}

void record_provenance(Editor& editor, const Target& target, const Audit& audit) {
  std::vector<std::string> counts;
  for (const auto& [id, tally] : audit.summary()) {
    if (tally.fired > 0) counts.push_back(fmt::format("{}={}", id, tally.fired));
  }
  editor.set_metadata("regraft.version", own_release());
  editor.set_metadata("regraft.target",
                      target.name + (target.release.empty() ? "" : " " + target.release));
  editor.set_metadata("regraft.rules", fmt::to_string(fmt::join(counts, ", ")));
}

/// Why the model has to stay as it is; empty if it does not.
std::string reason_to_leave(const ir::Model& model) {
  const std::int64_t opset = model.opset("");
  if (model.has_training_info) return "its training information may refer to any of its values";
  if (model.imports.empty() || (opset != 0 && opset < ir::kOldestOpset)) {
    return fmt::format("its opset is older than {}", ir::kOldestOpset);
  }
  return {};
}

}  // namespace

Audit run_target(ir::Model& model, const Target& target, const RewriteOptions& options,
                 Listener* listener, std::shared_ptr<analysis::Worker> worker) {
  model.trusts_dim_names = options.trust_dim_names;
  model.declare(target.declared_ops);
  Audit audit(target, options.detailed_audit);
  audit.record_input(model);
  if (options.timings) audit.timings().enable();

  for (std::string& novelty : ir::novelties(model))
    audit.warned({Severity::Warning, std::move(novelty), model.source.string()});
  const std::vector<Stage> stages = schedule(target, options, model.opset(""));
  if (stages.empty() && !options.provenance) return audit;
  Editor editor(model, options.stop_after);
  editor.add_listener(audit);
  if (!worker) worker = std::make_shared<analysis::Worker>(analysis::Limits(), options.on_wait);
  editor.evaluator().set_worker(std::move(worker));
  editor.is_opset_requested = options.opset >= model.opset("");
  editor.records_provenance = options.provenance;
  editor.range_source = options.range_source.get();
  if (const std::string reason = reason_to_leave(model); !reason.empty()) {
    if (stages.size() > target.stages.size())
      throw Error(model.source, "the model cannot be changed, since " + reason);
    editor.warn("the model is left as it is, since " + reason);
    return audit;
  }

  std::optional<InvariantChecker> invariants;
  if (environment_variable("REGRAFT_CHECK_INVARIANTS"))
    editor.add_listener(invariants.emplace(model));
  ProgressReporter progress(options);
  if (options.on_progress) editor.add_listener(progress);
  RunState run{editor, audit.timings(), invariants.has_value()};
  editor.add_listener(audit.firing_log());
  editor.add_listener(run.termination);
  editor.add_listener(run.once);
  editor.add_listener(run.touched);
  UndoneRules undone_rules;
  editor.add_listener(undone_rules);
  LostSharding lost_sharding;
  editor.add_listener(lost_sharding);
  if (listener) editor.add_listener(*listener);
  try {
    EndRules ends(editor, audit.timings());
    for (const Stage& stage : stages) run_stage(stage, run, ends);
    ends.warn_of_failures();
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the run ends here, as was asked.
  }
  if (invariants) invariants->check_model();
  undone_rules.warn(editor);
  lost_sharding.warn(editor);
  if (options.provenance) record_provenance(editor, target, audit);
  if (!target.stages.empty()) mention_overridable_initializers(editor);
  mention_held_back_folds(editor, audit);
  return audit;
}

}  // namespace regraft::engine
