// A node's compile-time operands, by meaning: whether this opset spells one as an attribute, as a
// constant input, or not at all.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/graph.h"
#include "matcher/builtins/static_type.h"
#include "matcher/syntax/datum.h"

namespace regraft::matcher {

/// How one version of an op spells an operand. It has none if neither is set.
struct Spelling {
  std::optional<std::string_view> attribute;
  std::optional<std::size_t> input;
  bool is_vector_of_one = false;  ///< The input holds, as `[k]`, what rules write as `k`.
};
Spelling spelling_of(const ir::Schema& schema, std::string_view op_type, std::string_view operand);
/// An op without a schema has only attributes.
Spelling spelling_of(const ir::Node& node, std::string_view operand);

/// Whether two keywords are one operand, under the names of different opsets.
bool same_operand(std::string_view op_type, std::string_view a, std::string_view b);

/// What the operand means for this node, with defaults filled in and axes counted from the front
/// where the rank is known. Nothing if it is an input that is known only at run time.
std::optional<Datum> read_operand(const ir::Node& node, std::string_view name,
                                  analysis::Facts& facts);

/// Whether the input is an empty tensor that only stands in for one that is left out, as Resize's
/// are.
bool is_placeholder(const ir::Node& node, std::size_t input, const analysis::Facts& facts);

/// Whether the operand provably means what it would if the newest opset's node left it out.
bool is_at_default(const ir::Node& node, std::string_view name, analysis::Facts& facts);

/// `value` as `read_operand` would give it, if the node had it as this operand.
Datum normalize_operand(const ir::Node& node, std::string_view name, Datum value,
                        const analysis::Facts& facts);

/// `[0, 1, ..., count - 1]`
Datum::List leading_axes(std::int64_t count);

/// The type of an operand that some version of the op has; nothing if none has it.
std::optional<StaticType> operand_type(std::span<const ir::Schema> history,
                                       std::string_view op_type, std::string_view name);
/// Every keyword that some version of the op takes.
std::vector<std::string> operand_names(std::span<const ir::Schema> history);

}  // namespace regraft::matcher
