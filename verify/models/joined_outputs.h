// An output may join things of different scales, as a detector's does boxes and scores. The large
// must not excuse errors in the small.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "graph/ir/model.h"
#include "verify/models/tolerance.h"

namespace regraft::verify {

struct JoinedParts {
  std::int64_t axis = 0;
  std::vector<std::int64_t> sizes;
};

/// For each output, the parts of the Concat that makes it, if their sizes are fixed.
std::vector<std::optional<JoinedParts>> joined_parts(const ir::Model& model);

/// As `measure`, with each part against its own largest value.
Deviation measure_apart(const analysis::RuntimeValue& expected, const analysis::RuntimeValue& found,
                        const JoinedParts& parts, Tolerance tolerance);

}  // namespace regraft::verify
