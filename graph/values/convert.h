// Between data and ONNX's attributes and tensors.
#pragma once

#include <optional>
#include <string>

#include "graph/ir/attribute.h"
#include "graph/values/datum.h"

namespace regraft::analysis {

/// `attribute` must outlive the result.
Datum from_attribute(const ir::Attribute& attribute);

/// A number for a scalar and nested lists otherwise; unknown for a tensor too big to be a list.
Datum from_tensor(const ir::Tensor& tensor);
/// The same for a constant, or for a computed shape, whose elements may be symbols or unknown.
Datum from_fact(const Fact& fact);
/// The elements in one list, whatever the rank.
Datum elements_of(const ir::Tensor& tensor);

/// The element type that numbers, strings or lists of them take if nothing asks for another.
ir::DType natural_dtype(const Datum& datum);

/// Null unless `datum` is a number or a string, or even lists of them, that `dtype` holds.
ir::TensorRef to_tensor(const Datum& datum, ir::DType dtype);

/// An attribute of `type`, or without one, of the type that `datum` suggests. Nothing if `datum`
/// does not fit.
std::optional<ir::Attribute> to_attribute(std::string name, const Datum& datum,
                                          std::optional<ir::AttributeType> type);

}  // namespace regraft::analysis
