#include "engine/editor.h"

#include "engine/commit.h"
#include "engine/plan.h"

namespace regraft::engine {

bool Editor::apply(const Author& author, const ir::Graph& graph, const ir::Node* node,
                   Build build) {
  if (stop_after_ == audit_.firing_count()) throw Stopped();
  const ir::Model::Checkpoint checkpoint = model_.checkpoint();
  Edit edit(model_, facts_, evaluator_, graph);
  Plan plan;
  try {
    build(edit);
    plan = plan_edit(edit);
  } catch (const Refusal& refusal) {
    audit_.record_refusal(author, edit, node, refusal.what());
    model_.roll_back(checkpoint);
    return false;
  }
  const Audit::Attempt attempt = audit_.describe(author, edit);
  Outcome outcome = commit(model_, edit, plan);
  audit_.record_firing(attempt, outcome);
  lineage_.record(author, outcome);
  touched_ = std::move(outcome.touched);
  return true;
}

}  // namespace regraft::engine
