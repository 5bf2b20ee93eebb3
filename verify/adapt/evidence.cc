#include "verify/adapt/evidence.h"

#include <algorithm>
#include <utility>

namespace regraft::adapt {
namespace {

bool is_on_neighbours(const engine::Supports::Entry* entry) {
  return entry && (entry->program->depth > 1 || !entry->program->block.searches.empty());
}

}  // namespace

void Evidence::add_passing(Description description) {
  std::vector<Description>& all = passing_[description.structure];
  const Description& added = all.emplace_back(std::move(description));
  limits.remove_if(
      [&](const Limit& limit) { return limit.is_for_any_op() && limit.covers(added); });
  for (Limit& limit : limits) {
    if (limit.covers(added)) limit.generalize(all);
  }
}

void Evidence::note_passed(const Example& example) {
  Description description = describe(example);
  if (!passed_.insert(description.kind).second) return;
  add_passing(std::move(description));
  if (example.nodes.size() == 1) add_passing(describe_any(*example.nodes[0], *example.specimen));
}

void Evidence::note_each_passed(const std::shared_ptr<Specimen>& specimen, const Nodes& nodes) {
  for (const ir::Node* node : nodes) {
    if (!has_passed(kind_of(*node, *specimen))) note_passed({specimen, {node}});
  }
}

void Evidence::note_failed(const Description& description) {
  failed_.insert(description.kind);
  passed_.erase(description.kind);
  failed_ops_.insert(description.structure);
}

std::span<const Description> Evidence::passing(std::string_view structure) const {
  const auto found = passing_.find(structure);
  return found == passing_.end() ? std::span<const Description>() : found->second;
}

const Limit* Evidence::limit_on(const ir::Node& node,
                                const std::shared_ptr<Specimen>& specimen) const {
  if (limits.empty()) return nullptr;
  const Description own = describe({specimen, {&node}}), any = describe_any(node, *specimen);
  const auto found = std::ranges::find_if(
      limits, [&](const Limit& limit) { return limit.covers(own) || limit.covers(any); });
  return found == limits.end() ? nullptr : &*found;
}

Nodes Evidence::refused(Specimen& specimen, const engine::Supports& supports) const {
  Nodes nodes;
  for (const ir::Node* node : specimen.nodes()) {
    const bool is_accepted = supports.accepts(*node, specimen.facts());
    if (is_accepted && !node->is_opaque() && !failed_ops_.contains(node->op->type)) continue;
    const std::string kind = kind_of(*node, specimen);
    if (is_accepted
            ? has_failed(kind) && !has_passed(kind)
            : !has_passed(kind) || is_on_neighbours(supports.refusal_of(*node, specimen.facts())))
      nodes.push_back(node);
  }
  return nodes;
}

std::vector<std::string> Evidence::entries() const {
  std::vector<std::string> entries;
  for (const Limit& limit : limits) {
    if (std::string entry = limit.entry(); !entry.empty()) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace regraft::adapt
