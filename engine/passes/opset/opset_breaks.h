// What changed in ONNX's ops from one opset to another, and that their schemas do not show.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/edit/edit.h"
#include "matcher/run/builder.h"

namespace regraft::engine {

/// One node on its way to the edit's opset.
struct Conversion {
  const ir::Node& node;
  Edit& edit;
  matcher::NodeRequest request;  ///< The new node, as far as it has been worked out.
  /// Where the result has to be given its shape back, the value whose shape that is.
  const ir::Value* shaped_like = nullptr;

  bool goes_up() const { return edit.opset("") > node.op->opset; }
  const analysis::Fact& input(std::size_t index) const;
  matcher::Datum operand(std::string_view name) const;
  bool operand_is(std::string_view name, const matcher::Datum& value) const;

  /// `none` leaves the operand out.
  void set(std::string name, matcher::Datum value);

  /// Refuses the conversion, since the opset has no `what`, unless the condition holds.
  void require(bool holds, std::string_view what) const;
};

/// Refuses a node that the edit's opset can spell, but would not give the same meaning.
void check_limits(const ir::Node& node, Edit& edit);

/// Whether the node may have to be written otherwise at `opset`, whatever the schemas say.
bool crosses_a_break(const ir::Node& node, std::int64_t opset, analysis::Facts& facts);
void adapt_to_breaks(Conversion& conversion);

}  // namespace regraft::engine
