#include "engine/driver/driver.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <queue>
#include <tuple>

#include "engine/driver/schedule.h"
#include "engine/edit/editor.h"
#include "engine/edit/invariants.h"
#include "engine/edit/once.h"
#include "engine/edit/rule_builder.h"
#include "engine/edit/termination.h"
#include "engine/passes/interface/freeze_initializers.h"
#include "graph/ir/novelty.h"
#include "graph/support/text.h"
#include "matcher/run/decision_tree.h"
#include "matcher/run/match.h"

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
  RuleRunner(const Stage& stage, RunState& run) : stage_(stage), run_(run), editor_(run.editor) {
    for (const auto& rule : stage.rules) {
      for (const matcher::Code& program : rule->programs)
        reach_ = std::max(reach_, program->depth - 1);
    }
  }

  /// Tries every node that a rule is for, and then whatever each firing touches. That finds nearly
  /// all that a firing makes possible; the next sweep finds the rest, such as a new sibling's
  /// effect on an earlier node.
  void sweep() {
    if (stage_.rules.empty()) return;
    editor_.facts().refresh_all();
    matcher::Machine machine(editor_.facts());
    editor_.model().for_each_node([&](const Node& node) {
      if (rules_for(node).has_any) worklist_.push(node, 0);
    });
    while (const std::optional<Worklist::Item> item = worklist_.pop()) {
      const Node& node = *item->node;
      if (editor_.facts().refresh(node)) {
        push_users(node, reach_);
      } else if (item->reach > 0) {
        push_users(node, item->reach - 1);
      }
      if (!fire_at(node, machine)) continue;
      for (const Node* touched : run_.touched.nodes) worklist_.push(*touched, reach_);
    }
  }

 private:
  /// The stage's programs for one op at one opset of the model, in their order.
  struct RulesOfOp {
    bool has_any = false;  ///< For any opset.
    std::vector<const Rule*> rules;
    std::vector<const matcher::Code*> programs;
    std::optional<matcher::DecisionTree> tree;
  };

  RulesOfOp& rules_for(const Node& node) {
    const ir::Op& op = *node.op;
    const std::int64_t opset = editor_.model().opset("", node.graph->function);
    const auto [entry, is_new] = by_op_.try_emplace({&op, opset});
    RulesOfOp& found = entry->second;
    if (!is_new) return found;
    for (const auto& rule : stage_.rules) {
      for (const matcher::Code& program : rule->programs) {
        if (!program.has_root(op)) continue;
        found.has_any = true;
        if (!rule->opsets.contains(opset)) continue;
        found.rules.push_back(rule.get());
        found.programs.push_back(&program);
      }
    }
    found.tree.emplace(found.programs, op);
    return found;
  }

  void push_users(const Node& node, int reach) {
    for (const ir::Value* output : node.outputs) {
      if (!output) continue;
      for (const ir::Use& use : output->uses) worklist_.push(*use.node, reach);
    }
  }

  bool fire_at(const Node& node, matcher::Machine& machine) {
    RulesOfOp& of_op = rules_for(node);
    if (!of_op.has_any || node.is_unused()) return false;
    editor_.notify(&Listener::visiting, node, editor_);
    machine.forget_operands();
    return std::ranges::any_of(of_op.tree->candidates(node, machine), [&](std::uint32_t index) {
      const Rule& rule = *of_op.rules[index];
      const matcher::Code& program = *of_op.programs[index];
      const Timings::Lap lap = run_.timings.time(rule.author);
      if (run_.once.includes(rule.author, node) || run_.termination.has_stopped(rule.author))
        return false;
      return find_match(program, node, machine, [&](const matcher::Frame& frame) {
        const auto build = [&](Edit& edit) { build_rewrite(rule, program, frame, edit); };
        return !editor_.apply(rule.author, node, build).refusal;
      });
    });
  }

  const Stage& stage_;
  RunState& run_;
  Editor& editor_;
  absl::flat_hash_map<std::pair<const ir::Op*, std::int64_t>, RulesOfOp> by_op_;
  int reach_ = 0;
  Worklist worklist_;
};

/// The rules and each pass take turns, round after round, until one in which nothing fires.
///
/// Facts that were gathered along the way may have another form than fresh ones, and so prove
/// other things. Each round therefore starts on fresh facts, which is what makes a second run
/// change nothing.
void run_stage(const Stage& stage, RunState& run) {
  Editor& editor = run.editor;
  const Timings::Lap stage_lap = run.timings.time_stage(stage.name);
  editor.notify(&Listener::stage_begins, stage, editor);
  RuleRunner rules(stage, run);
  for (bool is_first = true, is_quiet = false; !is_quiet; is_first = false) {
    const std::size_t before = editor.firing_count();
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
    for (const Stage& stage : stages) run_stage(stage, run);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the run ends here, as was asked.
  }
  if (invariants) invariants->check_model();
  if (!target.stages.empty()) mention_overridable_initializers(editor);
  mention_held_back_folds(editor, audit);
  return audit;
}

}  // namespace regraft::engine
