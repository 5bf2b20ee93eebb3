#include "engine/edit/once.h"

#include <algorithm>

namespace regraft::engine {

bool OnceTracker::permits(const Author& author, const Edit& edit) const {
  // Another root may reach an inner value that the rule has defined anew.
  return std::ranges::none_of(edit.changes().replacements, [&](const Edit::Replacement& each) {
    return each.old->producer && includes(author, *each.old->producer);
  });
}

void OnceTracker::fired(const Author& author, const Outcome& outcome, Editor& /*editor*/) {
  // A root stays if the rewrite reads it.
  if (author.fires_once)
    nodes_[&author].insert(outcome.superseded.begin(), outcome.superseded.end());
  for (auto& [ancestor, nodes] : nodes_) {
    const auto is_known = [&nodes](const ir::Node* node) { return nodes.contains(node); };
    if (ancestor == &author || std::ranges::any_of(outcome.removed, is_known) ||
        std::ranges::any_of(outcome.superseded, is_known)) {
      nodes.insert(outcome.added.begin(), outcome.added.end());
    }
    // One of them may have been merged into its twin.
    for (const Outcome::Replaced& each : outcome.replaced) {
      const ir::Node* twin = each.replacement->producer;
      if (twin && is_known(each.old->producer) && twin->op == each.old->producer->op)
        nodes.insert(twin);
    }
  }
}

bool OnceTracker::includes(const Author& author, const ir::Node& node) const {
  const auto found = author.fires_once ? nodes_.find(&author) : nodes_.end();
  return found != nodes_.end() && found->second.contains(&node);
}

}  // namespace regraft::engine
