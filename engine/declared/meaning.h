// What one node of a declared op computes, written out in a small model of its own.
//
// A meaning may look at ranks, sizes and attributes, so it holds for that node alone. Nothing in it
// is folded, and no weight is read that the meaning does not ask for.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/edit/edit.h"

namespace regraft::engine {

class Meaning {
 public:
  /// The op must have a meaning. Throws `Invalid` if that shows that the node cannot run, and any
  /// other `Refusal` if it needs what is not known, or what the opset lacks.
  Meaning(const ir::Node& node, analysis::Facts& facts, std::int64_t opset);
  Meaning(const Meaning&) = delete;
  Meaning& operator=(const Meaning&) = delete;

  /// In the symbols of the node's own facts.
  std::vector<ir::Type> types() const;
  /// Whether one of its nodes would compute something else at the newest opset.
  bool is_outdated();

  /// Its graph has an input and an output for each in the op's signature. Throws `Refusal` if it is
  /// random.
  ir::Model finish() &&;

 private:
  const ir::Value& add_input(const std::string& name, const analysis::Fact& fact);
  ir::Values write_out(const ir::Node& node, const ir::Values& inputs);
  /// Those that the outputs depend on, in order.
  std::vector<const ir::Node*> needed_nodes() const;

  ir::Model model_;
  analysis::Facts facts_;
  analysis::Evaluator unused_evaluator_;
  Edit edit_;
  const ir::Model& outer_;
  ir::Values outputs_;
};

}  // namespace regraft::engine
