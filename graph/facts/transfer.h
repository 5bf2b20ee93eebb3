// What regraft adds to ONNX's inference of one node, and takes away from it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/facts/fact.h"
#include "graph/ir/graph.h"
#include "graph/sizes/dims.h"

namespace regraft::analysis {

class Constraints;
class Facts;

/// One node on its way through inference. It has the inputs and outputs that its schema requires.
struct Transfer {
  const ir::Node& node;
  const Facts& facts;
  Dims& dims;
  std::span<Fact> outputs;  ///< As ONNX inferred them, to be improved in place.

  /// Null for an input that is left out, and for what is not known of one.
  const Fact* input(std::size_t index) const;
  const ir::Shape* shape(std::size_t index) const;
  const std::vector<Dim>* contents(std::size_t index) const;

  /// An operand that is an attribute at some opsets and an input at others: `otherwise` if the node
  /// has neither, and nothing if it has one that is not known.
  using List = std::optional<std::vector<Dim>>;
  List operand(std::string_view name, List otherwise = std::nullopt) const;

  void set_shape(ir::Shape shape, std::size_t output = 0) const;
};

/// A row of a table that gives one op its own treatment.
struct TransferRule {
  std::string_view type;
  void (*apply)(const Transfer&);
};
void dispatch(std::span<const TransferRule> table, const Transfer& transfer);

/// `axis` counted from the front; nothing if it is not a constant within `rank`.
std::optional<std::size_t> normalize_axis(Dim axis, std::size_t rank);

/// The elements that a Slice takes along one axis: `count` of them, from `first`, `step` apart.
struct SliceRange {
  std::size_t axis;
  Dim first, count, step;
};
/// Nothing if it is not known which axes the Slice touches.
std::optional<std::vector<SliceRange>> slice_ranges(const Transfer& transfer);

/// Runs the three below, in order.
void refine(const Transfer& transfer);

/// Forgets what ONNX infers where ONNX Runtime computes something else.
void drop_disputed(const Transfer& transfer);
/// Works sizes out as expressions, where ONNX knows only constants and plain symbols.
void refine_shapes(const Transfer& transfer);
/// Follows the elements of small integer and boolean tensors.
void track_contents(const Transfer& transfer);

/// Adds what the node requires of sizes in order to run. It reads only the first of `outputs`.
void require_preconditions(const Transfer& transfer, Constraints& constraints);

/// `[0, 1, ..., count - 1]`
std::vector<Dim> first_axes(std::size_t count);

}  // namespace regraft::analysis
