// What a rewrite asks of whoever edits the graph. The matcher never does.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/ir/graph.h"
#include "matcher/lower/code.h"
#include "matcher/syntax/datum.h"

namespace regraft::matcher {

/// A node, as a rule writes it. Any datum in it may be unknown.
struct NodeRequest {
  OpName op;
  std::vector<Datum> inputs;
  std::vector<std::pair<std::string, Datum>> keywords;
  std::vector<Rest> rests;
  std::vector<bool> outputs{true};  ///< Whether each is there.
  /// The element type that the first output should have, where only numbers would decide it.
  ir::DType wanted = ir::DType::Unknown;
  bool is_kept = false;  ///< It stays a node, even if its inputs are constants.
};

/// Each method throws if it cannot do as asked, and that ends the rewrite.
class Builder : public RewriteEffects {
 public:
  /// One value for each of the requested outputs, null for an absent one.
  virtual ir::Values build(const NodeRequest& request) = 0;
  /// The outputs of a copy of the subgraph that reads these inputs.
  virtual ir::Values call(const ir::Graph& subgraph, std::span<const Datum> inputs) = 0;
  /// Makes `replacement` the new definition of a matched value, and returns it as a value.
  virtual const ir::Value& replace(const ir::Value& matched, const Datum& replacement) = 0;
  /// As `refuse`, for an assertion that is provably false.
  virtual void contradict(std::string reason) { refuse(std::move(reason)); }
};

/// Runs the rewrite on a frame that its pattern filled.
void run_rewrite(const Code& code, const Frame& frame, analysis::Facts& facts, Builder& builder);

}  // namespace regraft::matcher
