#include "engine/passes/dla/rank_tolerance.h"

#include <algorithm>

#include "graph/ops/op_info.h"

namespace regraft::analysis {

RankTolerance::RankTolerance(const ir::Model& model, const Facts& facts)
    : main_(model.main_graph()), facts_(facts), is_tolerated_(model.value_ids()) {
  model.for_each_graph([&](const ir::Graph& graph) {
    // Readers come before what they read.
    for (const ir::Node* node = graph.results->previous; node != graph.results;
         node = node->previous) {
      const ir::Value* output = node->output(0);
      if (!output || !is_low(*output)) continue;
      is_tolerated_[output->id] =
          std::ranges::all_of(output->uses, [&](const ir::Use& use) { return allows(use); });
    }
  });
}

bool RankTolerance::is_low(const ir::Value& value) const {
  const Fact& fact = facts_.of(value);
  const bool is_packed = ir::info(fact.type.dtype).bits % 8 != 0;
  return fact.type.kind == ir::Type::Kind::Tensor && !is_packed &&
         fact.rank().value_or(kPromotedRank) < kPromotedRank;
}

bool RankTolerance::allows(const ir::Use& use) const {
  const ir::Node& reader = *use.node;
  if (reader.graph != reader.inputs[use.input]->graph) return false;
  if (!reader.op) return &reader == main_.results;
  const ir::Value* result = reader.outputs.size() == 1 ? reader.outputs[0] : nullptr;
  return result && ops::is_elementwise_in(reader, use.input) &&
         (allows(*result) || facts_.of(*result).rank() == kPromotedRank);
}

}  // namespace regraft::analysis
