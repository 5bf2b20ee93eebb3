// What callers see of a model.
#pragma once

#include <string>

#include "graph/ir/model.h"
#include "regraft/compare.h"

namespace regraft::verify {

/// The first way in which a caller of `original` could not call `other`; empty if there is none.
/// `other` may say more of its outputs' shapes, and fix the dimensions that `options` pin.
std::string interface_difference(const ir::Model& original, const ir::Model& other,
                                 const CompareOptions& options, bool may_lose_defaults);

}  // namespace regraft::verify
