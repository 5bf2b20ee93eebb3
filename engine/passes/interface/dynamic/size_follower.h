// Follows a dimension that is being freed through the graph, and fixes what has its old size in it.
//
// The facts of the fixed model say what each node made. Node by node, they give way to those of the
// freed model, in which the `FreePart`s of each tensor have their new sizes.
//
// For a batch, each node is proved to give every entry what the fixed model gave it alone: it has
// to keep the entries apart, and whatever it computes from the size is given the old size. For any
// other dimension, nodes keep their meaning at the new size, and only shapes are fixed.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "engine/edit/editor.h"
#include "engine/passes/interface/dynamic/free_axes.h"
#include "graph/ops/axis_role.h"

namespace regraft::engine {

using ops::AxisRole;

class SizeFollower {
 public:
  /// `size` is the new symbol.
  SizeFollower(Editor& editor, const Author& author, ir::Dim size, bool is_batch);

  void start_at(const ir::Value& input, std::size_t axis);
  /// Throws a `Refusal` that names the first node that cannot be proved right. Earlier ones have
  /// been fixed by then.
  void follow();

  const FreeParts& parts_of(const ir::Value& value) const;

 private:
  using Entries = std::vector<ir::Dim>;

  /// Of a value that depends on the size.
  struct Trace {
    analysis::Fact old;
    FreeParts parts;
    bool holds_size = false;  ///< Its elements are computed from the size.
  };

  /// One node, on its way. A fix puts another node in its place.
  struct Step {
    const ir::Node* node;
    std::vector<Trace> outputs;

    const ir::Value& input(std::size_t index) const { return *node->inputs[index]; }
  };

  // size_follower.cc
  void follow(const ir::Graph& graph);
  void follow(Step& step);
  bool computes_sizes(Step& step);
  void restore_sizes(Step& step);
  void follow_axes(Step& step);
  void pass_on(Step& step, std::size_t input, std::size_t axis, const AxisRole& role);
  bool must_fix(const Step& step, std::size_t input, std::size_t axis, const AxisRole& role,
                const AxisRole::Partner& partner);
  void take_inferred_sizes(Step& step);
  void follow_if(Step& step);
  void follow_loop(Step& step);
  void settle(const ir::Value& value, Trace trace);

  // size_operands.cc: the ops that take a shape.
  bool follow_shape_operand(Step& step);
  void follow_reshape(Step& step);
  bool follow_disguised_transpose(Step& step);
  void follow_flatten(Step& step);
  void follow_expand(Step& step, const ir::Value* data, std::size_t operand);
  void follow_resize(Step& step, std::size_t operand);
  /// What a Resize's fixed size for this axis is to be, and a tensor that has it or null.
  std::pair<ir::Dim, const ir::Value*> freed_target(const Step& step, std::size_t axis,
                                                    ir::Dim was);
  bool follow_gather(Step& step);
  ir::Dim reshape_entry(const Step& step, const Entries& entries, std::size_t axis, ir::Dim size);
  /// A vector's entries, as they are now and as they were. Any of them may be unknown.
  std::pair<Entries, Entries> entries_of(const ir::Value& operand) const;
  void set_entries(Step& step, std::size_t operand, const Entries& entries,
                   const ir::Value* source = nullptr);

  /// Has `build` make the values that replace the node's outputs, which one node must make. It may
  /// read sizes off `source` too.
  void replace_node(Step& step, absl::FunctionRef<ir::Values(Edit&)> build,
                    const ir::Value* source = nullptr);
  const analysis::Fact& old(const ir::Value& value) const;
  const ir::Shape& old_shape(const ir::Value& value) const;
  static const ir::Shape& old_shape(const Trace& trace);
  const ir::Shape& shape(const ir::Value& value) const { return *facts_.of(value).type.shape; }
  bool holds_size(const ir::Value* value) const;
  bool reads_size(const Step& step) const;
  bool reads_free_part(const Step& step) const;

  Editor& editor_;
  const Author& author_;
  analysis::Facts& facts_;
  analysis::Dims& dims_;
  ir::Dim size_;
  bool is_batch_;
  absl::flat_hash_map<const ir::Value*, analysis::Fact> unvisited_;
  absl::flat_hash_map<const ir::Value*, Trace> traces_;
  /// By the old size of a free axis, the first tensor of the main graph that has one, and where.
  absl::flat_hash_map<ir::Dim, std::pair<const ir::Value*, std::size_t>> first_with_size_;
};

}  // namespace regraft::engine
