// Brings elementwise work to rank 4, by prepending axes of size 1.
//
// Promotion starts at the main graph's inputs, and at Squeezes and Unsqueezes, and spreads forward
// as far as `RankTolerance` allows. Each connected region is one firing: its nodes are made anew at
// rank 4, and where it reaches an output, a Squeeze gives that its rank back.

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "engine/edit/node_emitter.h"
#include "engine/passes/dla/rank_tolerance.h"
#include "engine/passes/pass.h"
#include "graph/ir/interface.h"
#include "graph/ops/operands.h"
#include "graph/sizes/reshape_target.h"

namespace regraft::engine {
namespace {

using analysis::kPromotedRank;
using ir::Node;
using ir::Value;
using matcher::Datum;

/// A node that is to be made anew.
struct Member {
  const Node* node;
  /// The inputs that it will read at rank 4. None for a Squeeze or an Unsqueeze that starts a
  /// region.
  absl::InlinedVector<std::uint32_t, 2> promoted_inputs;
};
using Members = std::vector<Member>;

/// The axes that promotion prepends to a tensor of this rank.
Datum::List new_axes(std::int64_t rank) { return ops::leading_axes(kPromotedRank - rank); }

class Promoter {
 public:
  Promoter(Editor& editor, const Author& author)
      : editor_(editor), facts_(editor.facts()), author_(author) {}

  void run() {
    share_existing_adapters();
    std::vector<Members> regions;
    editor_.walk_graphs([&](const ir::Graph& graph) { find_regions(graph, regions); });
    for (const Members& region : regions) promote(region);
  }

 private:
  const analysis::RankTolerance& tolerance() {
    if (!tolerance_) tolerance_.emplace(editor_.model(), facts_);
    return *tolerance_;
  }

  std::int64_t rank_of(const Value& value) const { return facts_.of(value).rank().value_or(-1); }

  ir::Shape padded_shape(const Value& value) const {
    ir::Shape shape = *facts_.of(value).type.shape;
    shape.insert(shape.begin(), kPromotedRank - shape.size(), 1);
    return shape;
  }

  bool is_low_input(const Value* value) const {
    return value && analysis::is_model_input(*value) && !editor_.model().is_fixed(*value) &&
           rank_of(*value) >= 1 && rank_of(*value) < kPromotedRank;
  }

  /// Whether the node only prepends axes to an input, as far as rank 4.
  bool prepends_to_input(const Node& node) const {
    const Value* output = node.output(0);
    return node.is("Unsqueeze") && is_low_input(node.input(0)) &&
           node.graph == node.input(0)->graph && output && rank_of(*output) >= 0 &&
           rank_of(*output) <= kPromotedRank &&
           padded_shape(*output) == padded_shape(*node.input(0));
  }

  void share_existing_adapters() {
    editor_.walk(editor_.model().main_graph(), [&](const Node& node) {
      if (!prepends_to_input(node) || rank_of(*node.outputs[0]) != kPromotedRank ||
          node.is_unused())
        return;
      const Value* const earlier = adapters_[node.inputs[0]];
      if (!earlier) {
        adapters_[node.inputs[0]] = node.outputs[0];
      } else if (node.outputs[0]->named_uses == 0) {
        editor_.apply(author_, node, [&](Edit& edit) { edit.replace(*node.outputs[0], *earlier); });
      }
    });
  }

  std::optional<std::vector<std::int64_t>> padded_target(const Node& node) const {
    return analysis::constant_reshape_target(facts_.of(*node.inputs[0]).type.shape,
                                             padded_shape(*node.outputs[0]), facts_.dims());
  }

  bool starts_region(const Node& node) {
    if (!(node.is("Squeeze") || node.is("Unsqueeze")) || !node.input(0) || !node.output(0))
      return false;
    const bool is_output_adapter = node.is("Squeeze") && node.outputs[0]->named_uses > 0;
    if (is_output_adapter || facts_.of(*node.inputs[0]).constant ||
        !tolerance().allows(*node.outputs[0]))
      return false;
    return (node.is("Unsqueeze") && is_low_input(node.inputs[0])) || padded_target(node);
  }

  /// Appends the graph's regions, each in the order of its nodes.
  void find_regions(const ir::Graph& graph, std::vector<Members>& regions) {
    std::vector<Member> members;
    std::vector<std::size_t> leaders;  // A disjoint-set forest over `members`.
    absl::flat_hash_map<const Value*, std::size_t> promoted_by;
    const auto leader_of = [&](std::size_t member) {
      while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
      return member;
    };
    for (const Node& node : graph) {
      Member member{&node, {}};
      for (std::uint32_t i = 0; i < node.inputs.size(); ++i) {
        const Value* input = node.inputs[i];
        const bool is_promoted = is_low_input(input) ? tolerance().is_low(*input) &&
                                                           tolerance().allows(ir::Use{&node, i})
                                                     : promoted_by.contains(input);
        if (is_promoted) member.promoted_inputs.push_back(i);
      }
      if (member.promoted_inputs.empty() && !starts_region(node)) continue;
      const std::size_t index = leaders.emplace_back(members.size());
      for (const std::uint32_t i : member.promoted_inputs) {
        const auto source = promoted_by.find(node.inputs[i]);
        if (source != promoted_by.end()) leaders[leader_of(source->second)] = leader_of(index);
      }
      if (rank_of(*node.outputs[0]) < kPromotedRank) promoted_by[node.outputs[0]] = index;
      members.push_back(std::move(member));
    }
    absl::flat_hash_map<std::size_t, std::size_t> places;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const auto [place, is_new] = places.try_emplace(leader_of(i), regions.size());
      if (is_new) regions.emplace_back();
      regions[place->second].push_back(std::move(members[i]));
    }
  }

  /// What one firing has made so far: for each value, its counterpart of rank 4.
  using Promoted = absl::flat_hash_map<const Value*, const Value*>;

  const Value* promoted_input(const Value& input, Promoted& promoted, Edit& edit) {
    const Value*& adapter = promoted[&input];
    if (!adapter) adapter = adapters_[&input];
    if (!adapter)
      adapter = add_op(edit, "Unsqueeze", {&input}, {{"axes", new_axes(rank_of(input))}});
    return adapter;
  }

  const Value* start(const Node& node, Promoted& promoted, Edit& edit) {
    if (prepends_to_input(node)) return promoted_input(*node.inputs[0], promoted, edit);
    if (const auto target = padded_target(node))
      return add_op(edit, "Reshape", {node.inputs[0], Datum::list_of(*target)});
    // No constant says the shape, so the input's Unsqueeze takes on the new axes.
    const Datum own = ops::read_operand(node, "axes", facts_).value_or(Datum());
    if (!own.list()) throw Refusal("the axes of an Unsqueeze are not known");
    Datum::List axes = new_axes(rank_of(*node.outputs[0]));
    const std::int64_t shift = std::ssize(axes);
    for (const Datum& axis : *own.list()) axes.emplace_back(axis.integer().value_or(0) + shift);
    return add_op(edit, "Unsqueeze", {node.inputs[0]}, {{"axes", std::move(axes)}});
  }

  void build(const Members& region, Promoted& promoted, Edit& edit) {
    for (const auto& [node, promoted_inputs] : region) {
      ir::Values inputs = node->inputs;
      for (const std::uint32_t i : promoted_inputs) {
        inputs[i] = is_low_input(inputs[i]) ? promoted_input(*inputs[i], promoted, edit)
                                            : promoted.at(inputs[i]);
      }
      const Value& old = *node->outputs[0];
      const Value* result = promoted_inputs.empty()
                                ? start(*node, promoted, edit)
                                : edit.add_variant(*node, std::move(inputs)).outputs[0];
      promoted[&old] = result;
      if (rank_of(old) == kPromotedRank) {
        edit.replace(old, *result);
      } else if (old.named_uses > 0) {
        edit.replace(old, *add_op(edit, "Squeeze", {result}, {{"axes", new_axes(rank_of(old))}}));
      }
    }
  }

  void promote(const Members& region) {
    // A region that only unused nodes read has nothing to replace.
    const auto is_felt = [&](const Member& member) {
      const Value& result = *member.node->outputs[0];
      return result.named_uses > 0 || (rank_of(result) == kPromotedRank && !result.uses.empty());
    };
    if (!std::ranges::all_of(region,
                             [](const Member& member) { return member.node->graph != nullptr; }) ||
        std::ranges::none_of(region, is_felt)) {
      return;
    }
    Promoted promoted;
    if (!editor_.apply(author_, *region.front().node,
                       [&](Edit& edit) { build(region, promoted, edit); }))
      return;
    for (const auto& [value, counterpart] : promoted) {
      if (is_low_input(value) && counterpart->graph) adapters_[value] = counterpart;
    }
  }

  Editor& editor_;
  analysis::Facts& facts_;
  const Author& author_;
  /// Made when the first candidate is met, and read only before the first region is promoted.
  std::optional<analysis::RankTolerance> tolerance_;
  /// The one Unsqueeze of each input.
  Promoted adapters_;
};

void promote_rank(Editor& editor, const Author& author) { Promoter(editor, author).run(); }

}  // namespace

Pass promote_rank_pass() {
  return {
      .id = "promote-rank",
      .why = "Brings inputs and the elementwise ops after them to rank 4, by prepending unit axes.",
      .configure = without_options<promote_rank>,
      .runs_once = true};
}

}  // namespace regraft::engine
