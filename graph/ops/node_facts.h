// A node, with what is known of its inputs: what the functions of an op's record are given.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/ops/op_info.h"

namespace regraft::ops {

using analysis::Dim;
using analysis::Dims;
using analysis::Fact;
using analysis::negate;
using analysis::None;
using analysis::Real;
using analysis::Truth;
using analysis::Unknown;

using DimList = std::vector<Dim>;

/// The node has a schema, or a vendor's record.
struct NodeFacts {
  const ir::Node& node;
  FactTable& facts;
  Dims& dims = facts.dims();

  /// Null for an input that is left out, and for what is not known of one.
  const Fact* input(std::size_t index) const;
  const ir::Shape* shape(std::size_t index) const;
  const DimList* contents(std::size_t index) const;
  std::optional<std::int64_t> rank(std::size_t index) const;
  bool is_tracked_vector(std::size_t index) const { return contents(index) && rank(index) == 1; }

  /// By its meaning, as `read_operand` gives it; unknown where that gives nothing.
  Datum operand(std::string_view name) const;
  bool operand_is(std::string_view name, const Datum& value) const;
  /// An operand as it is written, where any entry may be a symbol or unknown: `otherwise` if the
  /// node leaves it out, and nothing if not even its length is known.
  std::optional<DimList> integers(std::string_view name,
                                  std::optional<DimList> otherwise = std::nullopt) const;
};

/// `axis` counted from the front; nothing if it is not a constant within `rank`.
std::optional<std::size_t> normalize_axis(Dim axis, std::size_t rank);

/// `[0, 1, ..., count - 1]`
DimList first_axes(std::size_t count);

}  // namespace regraft::ops
