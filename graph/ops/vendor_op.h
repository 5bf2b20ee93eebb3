// The records of ops that are not in ONNX's own domain: ONNX Runtime's, and those of `ai.onnx.ml`.
// They give types and shapes alone. Such a node stays opaque, and has no traits.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <stdexcept>
#include <string_view>

#include "graph/ops/inference.h"
#include "graph/ops/node_facts.h"

namespace regraft::ops {

/// Thrown by a record for inputs that the runtime refuses.
struct CannotRun : std::runtime_error {
  using runtime_error::runtime_error;
};

/// No schema has been checked, so each function must allow for any inputs and attributes.
struct VendorOp {
  std::string_view type;
  /// The type of each output. Nothing is known of any further one.
  std::initializer_list<ir::Type (*)(const NodeFacts&)> makes;
  AxisRole (*axis_role)(const Axis&) = nullptr;
  /// A bit for each input that `axis_role` serves. The last bit stands for all later inputs too.
  std::uint64_t data_inputs = 1;
  /// For an op in the default domain, the last opset at which the runtime has it there.
  std::int64_t last_opset = std::numeric_limits<std::int64_t>::max();
};

struct VendorFamily {
  std::string_view domain;
  std::int64_t newest_opset;  ///< In a later one, any op may have changed.
  std::span<const VendorOp> ops;
};

/// Null if there is no record, or a function or its caller decides what the node does.
const VendorOp* vendor_op(const ir::Node& node);

ir::Inferred infer_vendor_op(const VendorOp& op, const NodeFacts& n);

}  // namespace regraft::ops
