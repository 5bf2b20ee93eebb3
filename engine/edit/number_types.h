// Which element type a number in a rewrite takes. Among `inputs`, all but tensors are numbers.
#pragma once

#include <optional>
#include <span>

#include "graph/facts/facts.h"
#include "matcher/syntax/datum.h"

namespace regraft::engine {

/// The type that the op's schema asks for at `index`, given the tensors among the inputs and the
/// type that is `wanted` of the result. Nothing if it leaves a choice; `Unknown` if it is that of a
/// tensor whose type is not known.
std::optional<ir::DType> dictated_dtype(const ir::Op& op, std::span<const matcher::Datum> inputs,
                                        std::size_t index, ir::DType wanted,
                                        const analysis::Facts& facts);

/// That, or where there is a choice, the type that loses least.
ir::DType dtype_for_number(const ir::Op& op, std::span<const matcher::Datum> inputs,
                           std::size_t index, ir::DType wanted, const analysis::Facts& facts);

/// Whether numbers alone decide the type of the result.
bool is_typed_by_numbers(const ir::Op& op, std::span<const matcher::Datum> inputs);

}  // namespace regraft::engine
