// Ops with subgraphs, and the sequences and optionals that they carry. `facts/control_flow.cc`
// infers through the subgraphs.

#include <fmt/format.h>

#include "graph/ops/families/family.h"

namespace regraft::ops::control_flow {
namespace {

void same_branches(Conversion& c) {
  std::vector<const ir::Values*> results;
  ir::for_each_subgraph(
      c.node, [&](const ir::Graph& branch) { results.push_back(&branch.results->inputs); });
  const auto may_agree = [&](const ir::Value* a, const ir::Value* b) {
    return !contradicts(c.facts.of(*a).type, c.facts.of(*b).type, c.dims);
  };
  c.require(
      c.goes_up() || results.size() != 2 || std::ranges::equal(*results[0], *results[1], may_agree),
      "If whose branches differ in shape");
}

void not_convertible(Conversion& c) {
  c.require(false, fmt::format("{} like that of opset {}", c.node.op->type, c.node.op->opset));
}

Dim count_pieces(const NodeFacts& split) {
  if (split.rank(1) == 1) return split.shape(1)->front();
  const Dim step = split.input(1) ? split.input(1)->element() : 1;
  const auto axis = split.shape(0) && step.is_constant() && step.value() > 0
                        ? normalize_axis(split.node.integer("axis", 0), split.shape(0)->size())
                        : std::nullopt;
  return axis ? ceil_divide(split.dims, (*split.shape(0))[*axis], step.value()) : Dim();
}

/// Goes back through the changes to the sequence, to the node that made it.
void length_contents(const Transfer& t) {
  constexpr int kMostChanges = 2048;
  std::int64_t added = 0;
  const ir::Node* node = t.node.input(0)->producer;
  for (int i = 0; i < kMostChanges && node && node->input(0); ++i) {
    if (!node->is("SequenceInsert") && !node->is("SequenceErase")) break;
    added += node->is("SequenceInsert") ? 1 : -1;
    node = node->input(0)->producer;
  }
  if (!node) return;
  if (node->is("SequenceEmpty") || node->is("SequenceConstruct"))
    t.set_contents({std::ssize(node->inputs) + added});
  if (node->is("SplitToSequence"))
    t.set_contents({t.dims.add(count_pieces({*node, t.facts}), added)});
}

/// From opset 18 the input may be a plain value, or left out.
void has_element_contents(const Transfer& t) {
  using Kind = ir::Type::Kind;
  const ir::Value* input = t.node.input(0);
  const Kind kind = input ? t.facts.of(*input).type.kind : Kind::Unknown;
  if (!input || kind == Kind::Tensor || kind == Kind::Sequence) {
    t.set_contents({input ? 1 : 0});
  } else if (input->producer && input->producer->is("Optional")) {
    t.set_contents({input->producer->input(0) ? 1 : 0});
  }
}

constexpr OpInfo kOps[] = {
    {.type = "If",
     .traits = kControlFlow,
     .changes = {{11, same_branches, OpsetChange::Kind::Limit}}},
    {"Loop", kControlFlow},
    {.type = "Scan",
     .traits = kControlFlow,
     .changes = {{9, not_convertible, OpsetChange::Kind::Limit}}},
    {"Optional"},
    {"OptionalGetElement"},
    {.type = "OptionalHasElement", .contents = has_element_contents},
    {"SequenceAt"},
    {"SequenceConstruct"},
    {"SequenceEmpty"},
    {"SequenceErase"},
    {"SequenceInsert"},
    {.type = "SequenceLength", .contents = length_contents},
    {"SequenceMap"},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::control_flow
