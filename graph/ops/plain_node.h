// Infers the commonest nodes by their records, without a protobuf in between.
//
// A record only ever answers as ONNX's inference would. It declines whatever is unusual or wrong,
// and ONNX then has the word, so that is where every refusal and its message come from.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "graph/ops/malformed.h"

namespace regraft::ops {

using Integers = absl::InlinedVector<std::int64_t, 6>;

/// A node that fits its schema, and whose inputs are tensors of a known type and a modest rank.
struct PlainNode {
  const ir::Node& node;
  KnownInputs inputs;
  std::span<ir::Type> outputs;  ///< They have their element types, where the schema settles those.

  bool has_input(std::size_t index) const { return index < inputs.size() && inputs[index].type; }
  ir::DType dtype(std::size_t index) const { return inputs[index].type->dtype; }
  const ir::Shape& shape(std::size_t index) const { return *inputs[index].type->shape; }
  std::size_t rank(std::size_t index) const { return shape(index).size(); }

  /// An operand that is the attribute `name` or the input `index`, by the opset: `otherwise` if the
  /// node leaves it out, and nothing unless it is a known vector.
  std::optional<Integers> integers(std::string_view name, std::size_t index,
                                   std::optional<Integers> otherwise = std::nullopt) const;
  /// The attribute `axis` of the first input, counted from the front.
  std::optional<std::size_t> axis(std::int64_t otherwise) const;

  /// Of the first output. Says whether there was one to set.
  bool set_shape(std::optional<ir::Shape> shape) const;
};

/// True only if ONNX's checker would take the node with these types. An output of unknown type gets
/// the element type that follows from the others, if any does.
bool surely_fits_schema(const ir::Node& node, KnownInputs inputs, std::span<ir::Type> outputs);

/// Fills in `outputs`, which must be of unknown type. If it returns false, they mean nothing.
bool infer_by_record(const ir::Node& node, KnownInputs inputs, std::span<ir::Type> outputs);

// What the functions of records share.

/// Nothing if two sizes do not broadcast.
std::optional<ir::Shape> broadcast_shapes(std::span<const std::span<const ir::Dim>> shapes);
/// A bit for each of the axes. Nothing if one is beyond `rank` or comes twice.
std::optional<std::uint64_t> axis_bits(const std::optional<Integers>& axes, std::size_t rank);
inline bool has_axis(std::uint64_t bits, std::size_t axis) { return ((bits >> axis) & 1U) != 0; }
/// The shape that an input holds, in which a size may be -1. If only its length is known, so is
/// only the rank.
std::optional<ir::Shape> shape_held_by(const PlainNode& n, std::size_t index);

}  // namespace regraft::ops
