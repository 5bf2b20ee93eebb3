#include "engine/edit/annotations.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <vector>

#include "graph/io/metadata.h"
#include "graph/io/sharding.h"
#include "graph/ir/declaration.h"

namespace regraft::engine {
namespace {

using ir::Node;

ir::Metadata heritable_metadata(const Node& node) {
  ir::Metadata entries = ir::metadata_of(node);
  std::erase_if(entries, [](const auto& entry) { return entry.first == kRuleKey; });
  return entries;
}

void copy_annotations(const Node& original, Node& copy) {
  ir::add_metadata(copy, ir::metadata_of(original));
  if (original.op == copy.op && ir::device_configurations(copy).empty())
    copy.kept = std::string(copy.kept) + ir::device_configurations(original);
}

/// What the nodes that a firing removed have to pass on, but for those whose results it replaced.
class InnerNodes {
 public:
  explicit InnerNodes(const Outcome& outcome) {
    const absl::flat_hash_set<const Node*> roots(outcome.superseded.begin(),
                                                 outcome.superseded.end());
    absl::flat_hash_set<std::string> keys;
    for (const Node* node : outcome.removed) {
      if (node->kept.empty() || roots.contains(node) || node->op->type == "Constant") continue;
      const ir::Metadata entries = heritable_metadata(*node);
      by_op_.try_emplace(node->op, entries);
      for (const auto& entry : entries) {
        if (keys.insert(entry.first).second) merged_.push_back(entry);
      }
    }
  }

  /// Of the first of them with this op.
  ir::Metadata of(const ir::Op* op) const {
    const auto found = by_op_.find(op);
    return found == by_op_.end() ? ir::Metadata() : found->second;
  }
  const ir::Metadata& merged() const { return merged_; }

 private:
  absl::flat_hash_map<const ir::Op*, ir::Metadata> by_op_;
  ir::Metadata merged_;
};

}  // namespace

void pass_annotations_on(ir::Model& model, NodePairs copies, NodePairs successions,
                         const Outcome& outcome) {
  for (const auto& [original, copy] : copies) {
    if (copy->graph && !original->kept.empty()) copy_annotations(*original, model.edit(*copy));
  }
  const auto is_bare = [](const Node* node) { return node->kept.empty(); };
  if (successions.empty() || (std::ranges::all_of(outcome.removed, is_bare) &&
                              std::ranges::all_of(outcome.superseded, is_bare)))
    return;

  const InnerNodes inner(outcome);
  absl::flat_hash_set<const Node*> unvisited(outcome.added.begin(), outcome.added.end()), copied;
  for (const auto& [original, copy] : copies) copied.insert(copy);
  for (const auto& [old, heir] : successions) {
    const ir::Metadata of_old = heritable_metadata(*old);
    for (std::vector<const Node*> pending{heir}; !pending.empty();) {
      const Node* node = pending.back();
      pending.pop_back();
      if (unvisited.erase(node) == 0) continue;
      const bool is_copy = copied.contains(node);
      // In `Clip(Conv(x))` for `Relu(Conv(x))`, the Conv still belongs to its own layer.
      if (node != heir && !is_copy) ir::add_metadata(model.edit(*node), inner.of(node->op));
      ir::add_metadata(model.edit(*node), of_old);
      if (!is_copy) ir::add_metadata(model.edit(*node), inner.merged());
      ir::for_each_dependency(*node,
                              [&](const ir::Value& read) { pending.push_back(read.producer); });
    }
  }
}

void drop_dim_name(std::string_view name, ir::Model& model) {
  const RE2 mention(fmt::format(R"((^|\W){}(\W|$))", RE2::QuoteMeta(name)));
  const auto open = [&](std::string& declaration) {
    declaration = ir::change_dimensions(declaration, [&](std::size_t, ir::WrittenDim& dim) {
      if (RE2::PartialMatch(dim.name, mention)) dim = {};
    });
  };
  model.for_each_graph([&](const ir::Graph& each) {
    ir::Graph& graph = model.edit(each);
    for (ir::Declaration& entry : graph.value_infos) open(entry.body);
    std::ranges::for_each(graph.output_declarations, open);
    if (graph.owner) std::ranges::for_each(graph.inputs, open, &ir::Declaration::body);
  });
}

}  // namespace regraft::engine
