// Which Casts lose nothing.
#pragma once

#include "graph/ir/dtype.h"

namespace regraft::analysis {

/// Whether a floating-point type has `value` itself, with its sign.
bool holds_exactly(ir::DType dtype, double value);

/// Whether `to` holds every value of `from` exactly: infinities, NaN and -0 included.
bool is_lossless(ir::DType from, ir::DType to);

}  // namespace regraft::analysis
