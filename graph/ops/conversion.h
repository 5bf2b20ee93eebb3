// Taking a node across the changes between opsets that its record lists.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/ops/node_facts.h"

namespace regraft::ops {

/// One node on its way to another opset. It describes the new node, and edits nothing.
struct Conversion : NodeFacts {
  std::int64_t opset;
  std::vector<std::pair<std::string, Datum>> keywords;  ///< The operands that go by name.
  bool keeps_only_first_output = false;
  /// The new node reads its input flattened at this axis, and its result gets the shape back.
  std::optional<Datum> flattened_at;
  std::string refusal;  ///< The first reason why the node cannot be converted, if there is one.

  bool goes_up() const { return opset > node.op->opset; }
  /// Refuses the conversion if the input is missing.
  const Fact& required(std::size_t index);
  /// Refuses it, since the opset has no `what`, unless the condition holds.
  void require(bool holds, std::string_view what);
  /// `None` leaves the operand out.
  void set(std::string name, Datum value);
};

/// Refuses a node that the opset can express, but would not give the same meaning.
void check_limits(Conversion& c);
/// Adapts the new node to all the other changes.
void apply_changes(Conversion& c);
/// Whether a change of this kind lies between the node and the opset.
bool crosses(const NodeFacts& n, std::int64_t opset, OpsetChange::Kind kind);

// What the functions of records share.

/// For operands that are float32 as attributes, and of the data's own type as inputs.
void require_float32_operands(Conversion& c);

}  // namespace regraft::ops
