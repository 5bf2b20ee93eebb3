#include "engine/audit/node_history.h"

#include <algorithm>
#include <iterator>
#include <unordered_map>

namespace regraft::report {

NodeHistory::NodeHistory(const AuditFile& audit) {
  std::unordered_map<std::size_t, std::size_t> by_id;
  // A new initializer may take the name of one that goes, so this has only the latest.
  std::unordered_map<std::string_view, std::size_t> by_name;
  const auto begin_life = [&](Life life) {
    (life.node ? by_id[life.node->id] : by_name[life.initializer]) = lives_.size();
    lives_.push_back(life);
    return lives_.size() - 1;
  };
  for (const Node& node : audit.kept) begin_life({.node = &node});
  for (const Firing& firing : audit.firings) {
    Step& step = steps_.emplace_back();
    for (const Node& node : firing.removed)
      step.removed.push_back(by_id.contains(node.id) ? by_id[node.id] : begin_life({&node}));
    for (const std::string& name : firing.removed_initializers) {
      if (auto entry = by_name.extract(name)) step.removed.push_back(entry.mapped());
    }
    for (const std::size_t removed : step.removed) lives_[removed].removed_at = firing.step;
    for (const Node& node : firing.added)
      step.added.push_back(begin_life({.node = &node, .added_at = firing.step}));
    // Beside new nodes they are mere operands. Many nodes come to share those, and the last to let
    // go of one does not descend from the first.
    if (!firing.added.empty()) continue;
    for (const std::string& name : firing.added_initializers)
      step.added.push_back(begin_life({.initializer = name, .added_at = firing.step}));
  }
}

std::vector<NodeHistory::Life> NodeHistory::nodes() const {
  std::vector<Life> nodes;
  std::ranges::copy_if(lives_, std::back_inserter(nodes), &Life::node);
  std::ranges::sort(nodes, {}, [](const Life& life) { return life.node->id; });
  return nodes;
}

AuditExcerpt::History NodeHistory::history(const Life& life) const {
  AuditExcerpt::History history{*life.node, life.is_in_input(), life.is_in_output()};
  std::set<std::size_t> steps;
  for (const Life& origin : follow(life, {&Life::added_at, &Step::removed}, steps))
    history.origins.push_back(*origin.node);
  for (const Life& heir : follow(life, {&Life::removed_at, &Step::added}, steps)) {
    if (heir.node) {
      history.heirs.push_back(*heir.node);
    } else {
      history.heir_initializers.emplace_back(heir.initializer);
    }
  }
  history.steps.assign(steps.begin(), steps.end());
  std::ranges::sort(history.origins, {}, &Node::id);
  std::ranges::sort(history.heirs, {}, &Node::id);
  return history;
}

std::vector<NodeHistory::Life> NodeHistory::follow(const Life& start, Direction direction,
                                                   std::set<std::size_t>& steps) const {
  std::vector<Life> ends;
  std::vector<std::size_t> pending{start.*direction.step};
  while (!pending.empty()) {
    const std::size_t step = pending.back();
    pending.pop_back();
    if (step == Life::kNoStep || !steps.insert(step).second) continue;
    for (const std::size_t index : steps_[step - 1].*direction.lives) {
      const Life& life = lives_[index];
      if (life.*direction.step == Life::kNoStep) ends.push_back(life);
      pending.push_back(life.*direction.step);
    }
  }
  return ends;
}

}  // namespace regraft::report
