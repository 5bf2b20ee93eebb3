// Whether a size that inference cannot express may depend on data.
#pragma once

#include "graph/facts/facts.h"

namespace regraft::analysis {

/// `Shapes` if the sizes of the producer's inputs settle those of `value`, as a Conv's do.
Dims::Origin origin_of_sizes(const ir::Value& value, Facts& facts);

}  // namespace regraft::analysis
