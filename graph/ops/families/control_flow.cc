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
    {"OptionalHasElement"},
    {"SequenceAt"},
    {"SequenceConstruct"},
    {"SequenceEmpty"},
    {"SequenceErase"},
    {"SequenceInsert"},
    {"SequenceLength"},
    {"SequenceMap"},
};

}  // namespace

constinit const Family kFamily = kOps;

}  // namespace regraft::ops::control_flow
