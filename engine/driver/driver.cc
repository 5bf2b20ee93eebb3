#include "engine/driver/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <queue>
#include <set>
#include <tuple>

#include "engine/driver/schedule.h"
#include "engine/edit/editor.h"
#include "engine/edit/invariants.h"
#include "engine/edit/once.h"
#include "engine/edit/rule_builder.h"
#include "engine/edit/termination.h"
#include "engine/passes/interface/freeze_initializers.h"
#include "graph/ir/novelty.h"
#include "matcher/run/match.h"
#include "matcher/run/outline.h"

namespace regraft::engine {
namespace {

using ir::Node;

/// The nodes that are still to be looked at, the earliest first: so facts are refreshed before they
/// are read, and a chain collapses in one sweep. A node with many inputs or outputs waits for the
/// narrower ones, or it would be gone through again after a firing at each of its neighbours.
class Worklist {
 public:
  struct Item {
    const Node* node;
    int reach;  ///< How many steps of its users are to be looked at too.
  };

  void push(const Node& node, int reach) {
    if (!node.op || !node.graph) return;
    if (node.id >= reaches_.size()) reaches_.resize(node.id + 1, kNotQueued);
    if (reaches_[node.id] == kNotQueued)
      queue_.emplace(width_class(node), node.graph->id, node.order, node.id, &node);
    reaches_[node.id] = std::max(reaches_[node.id], reach);
  }

  std::optional<Item> pop() {
    while (!queue_.empty()) {
      const Node* node = std::get<const Node*>(queue_.top());
      queue_.pop();
      const int reach = std::exchange(reaches_[node->id], kNotQueued);
      if (node->graph) return Item{node, reach};
    }
    return std::nullopt;
  }

 private:
  static int width_class(const Node& node) {
    constexpr std::size_t kFewOperands = 32;
    return std::bit_width((node.inputs.size() + node.outputs.size()) / kFewOperands);
  }

  static constexpr int kNotQueued = -1;
  using Entry = std::tuple<int, std::uint32_t, std::uint64_t, std::uint32_t, const Node*>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::vector<int> reaches_;
};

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

/// Keeps `Outcome::touched` of the latest firing, for the worklist.
struct TouchedNodes final : Listener {
  std::vector<const Node*> nodes;

  void fired(const Author& /*author*/, const Outcome& outcome, Editor& /*editor*/) override {
    nodes = outcome.touched;
  }
};

/// What the stages of a run share.
struct RunState {
  Editor& editor;
  Timings& timings;
  TerminationCheck termination{editor.model()};
  OnceTracker once{};
  TouchedNodes touched{};
};

/// Applies one stage's rules.
class RuleRunner {
 public:
  /// `settled` is a stage that has just ended, or null. Its rules have nothing to do until the
  /// graph changes.
  RuleRunner(const Stage& stage, const Stage* settled, RunState& run)
      : run_(run), editor_(run.editor) {
    for (const auto& rule : stage.rules) {
      for (const matcher::LazyProgram& program : rule->programs) {
        for (const matcher::OpName& op : program.pattern().root_ops)
          by_name_[op].emplace_back(rule.get(), &program);
        reach_ = std::max(reach_, program.pattern().depth - 1);
      }
    }
    if (!settled) return;
    for (const auto& rule : settled->rules) settled_.insert(rule.get());
  }

  /// Tries every node that a rule is for, and then whatever each firing touches. That finds nearly
  /// all that a firing makes possible; the next sweep finds the rest, such as a new sibling's
  /// effect on an earlier node.
  void sweep(bool is_first) {
    if (by_name_.empty()) return;
    editor_.facts().refresh_all();
    editor_.model().for_each_node([&](const Node& node) {
      if (!rules_for(node).empty()) worklist_.push(node, 0);
    });
    while (const std::optional<Worklist::Item> item = worklist_.pop()) {
      const Node& node = *item->node;
      if (editor_.facts().refresh(node)) {
        push_users(node, reach_);
      } else if (item->reach > 0) {
        push_users(node, item->reach - 1);
      }
      if (!fire_at(node, /*is_undisturbed=*/is_first && item->reach == 0)) continue;
      for (const Node* touched : run_.touched.nodes) worklist_.push(*touched, reach_);
    }
  }

 private:
  struct Candidate {
    const Rule* rule;
    const matcher::LazyProgram* program;
    matcher::Outline outline;
    bool is_settled;
  };

  const std::vector<Candidate>& rules_for(const Node& node) {
    if (node.op->id >= by_op_.size()) by_op_.resize(node.op->id + 1);
    std::optional<std::vector<Candidate>>& rules = by_op_[node.op->id];
    if (rules) return *rules;
    rules.emplace();
    for (const auto& [rule, program] : by_name_[{node.op->domain, node.op->type}])
      rules->push_back(
          {rule, program, matcher::Outline(program->pattern()), settled_.contains(rule)});
    return *rules;
  }

  void push_users(const Node& node, int reach) {
    for (const ir::Value* output : node.outputs) {
      if (!output) continue;
      for (const ir::Use& use : output->uses) worklist_.push(*use.node, reach);
    }
  }

  bool fire_at(const Node& node, bool is_undisturbed) {
    const std::vector<Candidate>& rules = rules_for(node);
    if (rules.empty() || node.is_unused()) return false;
    editor_.notify(&Listener::visiting, node, editor_);
    const std::int64_t opset = editor_.model().opset("", node.graph->function);
    return std::ranges::any_of(rules, [&](const Candidate& candidate) {
      const auto& [rule, program, outline, is_settled] = candidate;
      if ((is_settled && is_undisturbed) || !rule->opsets.contains(opset)) return false;
      const Timings::Lap lap = run_.timings.time(rule->author);
      if (!outline.admits(node) || run_.once.includes(rule->author, node)) return false;
      if (run_.termination.has_stopped(rule->author) || !program->may_match(node, editor_.facts()))
        return false;
      const matcher::Program& whole = program->whole();
      return matcher::find_match(whole, node, editor_.facts(), [&](const matcher::Frame& frame) {
        const auto build = [&](Edit& edit) { build_rewrite(*rule, whole, frame, edit); };
        return !editor_.apply(rule->author, node, build).refusal;
      });
    });
  }

  RunState& run_;
  Editor& editor_;
  std::map<matcher::OpName, std::vector<std::pair<const Rule*, const matcher::LazyProgram*>>>
      by_name_;
  std::set<const Rule*> settled_;
  std::vector<std::optional<std::vector<Candidate>>> by_op_;
  int reach_ = 0;
  Worklist worklist_;
};

/// The rules and each pass take turns, round after round, until one in which nothing fires.
///
/// Facts that were gathered along the way may have another form than fresh ones, and so prove
/// other things. Each round therefore starts on fresh facts, which is what makes a second run
/// change nothing.
void run_stage(const Stage& stage, const Stage* previous, RunState& run) {
  Editor& editor = run.editor;
  const Timings::Lap stage_lap = run.timings.time_stage(stage.name);
  editor.notify(&Listener::stage_begins, stage, editor);
  RuleRunner rules(stage, previous, run);
  for (bool is_first = true, is_quiet = false; !is_quiet; is_first = false) {
    const std::size_t before = editor.firing_count();
    rules.sweep(is_first);
    for (const ConfiguredPass& pass : stage.passes) {
      if (pass.runs_once && !is_first) continue;
      editor.facts().refresh_all();
      const Timings::Lap lap = run.timings.time(pass.author);
      pass.run(editor, pass.author);
    }
    is_quiet = editor.firing_count() == before;
    editor.renew_facts();
  }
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
  Audit audit(target.name, target.rule_files, options.detailed_audit);
  audit.record_input(model);
  if (options.timings) audit.timings().enable();

  for (std::string& novelty : ir::novelties(model))
    audit.warned({Severity::Warning, std::move(novelty), model.source});
  const std::vector<Stage> stages = schedule(target, options);
  if (stages.empty()) return audit;
  Editor editor(model, options.stop_after);
  editor.add_listener(audit);
  if (!worker) worker = std::make_shared<analysis::Worker>(analysis::Limits(), options.on_wait);
  editor.evaluator().set_worker(std::move(worker));
  editor.is_opset_requested = options.opset.has_value();
  editor.range_source = options.range_source.get();
  if (const std::string reason = reason_to_leave(model); !reason.empty()) {
    if (stages.size() > target.stages.size())
      throw Error(model.source, "the model cannot be changed, since " + reason);
    editor.warn("the model is left as it is, since " + reason);
    return audit;
  }

  std::optional<InvariantChecker> invariants;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): regraft never changes its environment.
  if (std::getenv("REGRAFT_CHECK_INVARIANTS")) editor.add_listener(invariants.emplace(model));
  ProgressReporter progress(options);
  if (options.on_progress) editor.add_listener(progress);
  RunState run{editor, audit.timings()};
  editor.add_listener(audit.firing_log());
  editor.add_listener(run.termination);
  editor.add_listener(run.once);
  editor.add_listener(run.touched);
  if (listener) editor.add_listener(*listener);
  try {
    for (const Stage* previous = nullptr; const Stage& stage : stages)
      run_stage(stage, std::exchange(previous, &stage), run);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the run ends here, as was asked.
  }
  if (invariants) invariants->check_model();
  if (!target.stages.empty()) mention_overridable_initializers(editor);
  return audit;
}

}  // namespace regraft::engine
