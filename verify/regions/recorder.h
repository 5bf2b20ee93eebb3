// Writes a model, and the edits of a run, into a trace.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "engine/edit/plan.h"
#include "graph/facts/facts.h"
#include "verify/models/meanings.h"
#include "verify/regions/trace.h"

namespace regraft::verify {

class Recorder {
 public:
  /// Records the model as it is now, which must outlive this.
  Recorder(const ir::Model& model, analysis::Facts& facts, Meanings& meanings);

  /// Comes just before the edit is committed.
  void record(std::size_t step, const engine::Author& author, const engine::Edit& edit,
              const engine::Plan& plan);

  /// Comes after the run's last edit.
  Trace finish() &&;

 private:
  using Slot = Trace::Slot;
  using Slots = absl::flat_hash_map<const ir::Value*, Slot>;

  /// Where the nodes of a graph, or of one side of a region, go.
  struct Cursor {
    std::size_t scope, group;
    /// Gets the slots of their outputs. If it is `slots_`, they stay in the model, and are entered.
    Slots& outputs;
    std::optional<std::size_t> added_by;
    std::size_t random_nodes = 0;
  };

  Slot new_slot(const ir::Value& value, std::size_t scope);
  Slot slot_of(const ir::Value* value, const Slots& first = {});
  std::size_t scope_of(const ir::Graph& graph);
  void add_graph(const ir::Graph& graph, std::size_t scope);
  void add_node(const ir::Node& node, Cursor& cursor, const Slots& inputs);
  void add_needs(const ir::Node& node, Trace::Compute& compute);
  void use_meaning(const ir::Node& node, Trace::Compute& compute);
  void add_entries(const ir::Node& node, std::size_t scope, const std::vector<Slot>& operands);
  bool can_run(const ir::Graph& graph, analysis::Facts& facts) const;

  const ir::Model& model_;
  Meanings& meanings_;
  analysis::Facts* facts_;  ///< Those of the edit that is being recorded.
  Trace trace_;
  Slots slots_;
  absl::flat_hash_map<const ir::Tensor*, Slot> constants_;
  absl::flat_hash_map<const ir::Graph*, std::size_t> scopes_;
  /// By the function and the model's opset.
  absl::flat_hash_map<std::pair<const ir::Function*, std::int64_t>,
                      std::shared_ptr<const std::string>>
      functions_;
  /// Those with a node that fails whenever it runs.
  absl::flat_hash_set<const ir::Graph*> failing_graphs_;
  std::size_t group_count_ = 0;
};

}  // namespace regraft::verify
