#include "engine/passes/precision/kept_nodes.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "engine/passes/precision/convert_precision.h"
#include "graph/support/text.h"

namespace regraft::engine {

void KeptNodes::add(Patterns patterns, const ir::Model& model) {
  if (patterns.empty()) return;
  ir::for_each_node(model.main_graph(), [&](const ir::Node& node) {
    const std::string op = node.op->full_name();
    names_.insert({op, node.name});
    for (const auto& pattern : patterns) {
      if (!RE2::FullMatch(op, *pattern) && !RE2::FullMatch(name_to_match(node), *pattern)) continue;
      nodes_.insert(&node);
      matching_patterns_.insert(pattern->pattern());
    }
  });
}

void KeptNodes::warn_of_idle(Patterns patterns, Editor& editor) const {
  for (const auto& pattern : patterns) {
    if (matching_patterns_.contains(pattern->pattern())) continue;
    editor.warn(
        fmt::format("'{}' matches the whole op or name of no node{}", pattern->pattern(),
                    did_you_mean(pattern->pattern(), std::vector(names_.begin(), names_.end()))));
  }
}

void KeptNodes::fired(const Author& author, const Outcome& outcome, Editor& /*editor*/) {
  if (nodes_.empty()) return;
  const auto is_kept = [&](const ir::Node* node) { return nodes_.contains(node); };
  if (author.kind != Author::Kind::Pass) {
    if (std::ranges::any_of(outcome.removed, is_kept))
      nodes_.insert(outcome.added.begin(), outcome.added.end());
    return;
  }
  // One firing of a pass may replace a whole graph, node by node.
  for (const Outcome::Replaced& each : outcome.replaced) {
    const ir::Node* heir = each.replacement->producer;
    if (heir && is_kept(each.old->producer) && heir->op->type == each.old->producer->op->type)
      nodes_.insert(heir);
  }
}

}  // namespace regraft::engine
