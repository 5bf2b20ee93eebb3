#include "engine/edit/editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "engine/edit/annotations.h"
#include "engine/edit/commit.h"
#include "engine/edit/plan.h"
#include "graph/io/metadata.h"

namespace regraft::engine {

analysis::Facts& Editor::facts() {
  if (facts_ && !are_facts_due_) return *facts_;
  if (facts_) {
    facts_->renew();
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

EditResult Editor::make(const Author& author, const ir::Graph& graph, const ir::Node* node,
                        BuildInterface build, bool keeps_facts) {
  if (stop_after_ == firing_count_) throw Stopped();
  InterfaceEdit edit(model_, facts(), evaluator_, graph);
  Plan plan;
  try {
    build(edit);
    const auto permits = [&](const Listener* listener) { return listener->permits(author, edit); };
    if (!std::ranges::all_of(listeners_, permits)) {
      edit.abandon();
      return {"it is not permitted here"};
    }
    plan = plan_edit(edit);
  } catch (const Refusal& refusal) {
    notify(&Listener::refused, author, edit, node, refusal);
    edit.abandon();
    return {refusal.what()};
  }
  if (const std::optional<std::int64_t> version = edit.changes().ir_version) {
    note_interface_change(
        fmt::format("The IR version is now {}, and was {}.", *version, model_.ir_version));
  }
  notify(&Listener::committing, author, edit, plan);
  if (firing_) {
    firing_->outcome.append(commit(model_, edit, plan));
  } else {
    notify(&Listener::firing_begins, author, edit);
    firing_.emplace(Firing{author, commit(model_, edit, plan)});
  }
  if (!keeps_facts) {
    basis_ = edit.changes().basis;
    are_facts_outdated_ = true;
    drop_outdated_facts();
  }
  if (!is_joining_) end_firing();
  if (!plan.replacements.empty()) are_facts_fresh_ = false;
  return {};
}

void Editor::change_interface(const Author& author, const ir::Graph& graph, BuildInterface build) {
  if (const EditResult result = make(author, graph, nullptr, build, /*keeps_facts=*/false); !result)
    throw std::logic_error(author.id + " was refused: " + *result.refusal);
}

void Editor::set_metadata(std::string_view key, std::string_view value) {
  ir::set_metadata(model_, key, value);
}

std::string Editor::dry_run(const ir::Graph& graph, BuildInterface build) {
  InterfaceEdit edit(model_, facts(), evaluator_, graph);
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
  if (!firing_) return;
  firing_->outcome.drop_transient_nodes();
  end_firing();
}

void Editor::end_firing() {
  const Firing firing = std::move(*firing_);
  firing_.reset();
  ++firing_count_;
  if (records_provenance) {
    for (const ir::Node* node : firing.outcome.added)
      ir::add_metadata(model_.edit(*node), {{std::string(kRuleKey), firing.author.id}});
  }
  notify(&Listener::fired, firing.author, firing.outcome, *this);
}

void Editor::defer_inference(absl::FunctionRef<void()> edits) {
  const bool was_deferring = std::exchange(is_deferring_, true);
  edits();
  is_deferring_ = was_deferring;
  drop_outdated_facts();
}

void Editor::drop_outdated_facts() {
  if (is_deferring_ || !std::exchange(are_facts_outdated_, false)) return;
  earlier_inferences_ = inference_count();
  ++facts_generation_;
  facts_.reset();
}

}  // namespace regraft::engine
