#include "engine/edit/editor.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/edit/commit.h"
#include "engine/edit/plan.h"

namespace regraft::engine {

void Editor::record_requested_change(RequestedChange::Change change) {
  audit_.firing_log().requested_changes.emplace_back(audit_.firing_count(), std::move(change));
}

analysis::Facts& Editor::facts() {
  if (facts_ && !are_facts_due_) return *facts_;
  if (facts_) {
    facts_->infer_again();
  } else {
    facts_.emplace(model_, basis_);
    facts_->is_opset_requested = is_opset_requested;
  }
  are_facts_fresh_ = true;
  are_facts_due_ = false;
  return *facts_;
}

void Editor::walk(const ir::Graph& graph, absl::FunctionRef<void(const ir::Node&)> visit) {
  std::vector<const ir::Node*> nodes;
  for (const ir::Node& node : graph) nodes.push_back(&node);
  for (const ir::Node* node : nodes) {
    if (!node->graph) continue;
    facts().refresh(*node);
    visit(*node);
  }
}

void Editor::walk_graphs(absl::FunctionRef<void(const ir::Graph&)> visit) {
  model_.for_each_graph([&](const ir::Graph& graph) {
    if (!graph.owner || graph.owner->graph) visit(graph);
  });
}

bool Editor::apply(const Author& author, const ir::Graph& graph, const ir::Node* node,
                   Build build) {
  if (stop_after_ == audit_.firing_count()) throw Stopped();
  Edit edit(model_, facts(), evaluator_, graph);
  Plan plan;
  try {
    build(edit);
    // Another root may reach an inner value that a `once` rule has defined anew.
    const auto is_own_result = [&](const Edit::Replacement& each) {
      return each.old->producer && once_tracker_.includes(author, *each.old->producer);
    };
    if (std::ranges::any_of(edit.changes().replacements, is_own_result)) {
      edit.abandon();
      return false;
    }
    plan = plan_edit(edit);
  } catch (const Refusal& refusal) {
    audit_.firing_log().refusal = refusal.what();
    if (dynamic_cast<const Mistake*>(&refusal)) audit_.firing_log().mistake = refusal.what();
    audit_.record_refusal(author, edit, node, refusal.what());
    if (observer) observer->refused(author, refusal.what());
    edit.abandon();
    return false;
  }
  if (const std::optional<std::int64_t> version = edit.changes().ir_version) {
    audit_.note_interface_change(
        fmt::format("The IR version is now {}, and was {}.", *version, model_.ir_version));
  }
  Audit::Attempt attempt = audit_.describe(author, edit);
  record({std::move(attempt), commit(model_, edit, plan)});
  if (!plan.replacements.empty()) are_facts_fresh_ = false;
  return true;
}

std::string Editor::dry_run(const ir::Graph& graph, Build build) {
  Edit edit(model_, facts(), evaluator_, graph);
  std::string reason;
  try {
    build(edit);
    plan_edit(edit);
  } catch (const Refusal& refusal) {
    reason = refusal.what();
  }
  edit.abandon();
  return reason;
}

void Editor::apply_as_one(absl::FunctionRef<void()> edits) {
  is_joining_ = true;
  edits();
  is_joining_ = false;
  if (joined_) {
    // A node that one of the edits added and another removed was never seen.
    std::erase_if(joined_->outcome.added, [&](const ir::Node* node) {
      return !node->graph && std::erase(joined_->outcome.removed, node) > 0;
    });
    record(std::move(*joined_));
  }
  joined_.reset();
}

void Editor::record(Firing firing) {
  if (!is_joining_) {
    audit_.record_firing(firing.attempt, firing.outcome);
    audit_.firing_log().follow(firing.attempt.author, firing.outcome);
    if (auto warning = termination_.record(firing.attempt.author, firing.outcome))
      warn(std::move(*warning));
    once_tracker_.record(firing.attempt.author, firing.outcome);
    if (observer) observer->fired(firing.attempt.author, firing.outcome, facts());
    touched_ = std::move(firing.outcome.touched);
  } else if (joined_) {
    joined_->outcome.append(firing.outcome);
  } else {
    joined_.emplace(std::move(firing));
  }
}

}  // namespace regraft::engine
