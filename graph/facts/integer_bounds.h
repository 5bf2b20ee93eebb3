// The least and the greatest value that the elements of an integer or boolean tensor may have.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "graph/facts/facts.h"
#include "graph/sizes/bounds.h"

namespace regraft::analysis {

/// Follows each value back to constants, sizes and element types, by the records of the ops on the
/// way. It keeps its answers, so it must not outlive an edit.
class IntegerBounds {
 public:
  explicit IntegerBounds(Facts& facts) : facts_(facts) {}

  /// Looks at a limited number of new values, so ask in the graph's order to follow a long chain.
  /// There are no bounds for any other type, or for a `uint64`.
  Bounds of(const ir::Value& value);

 private:
  Bounds find(const ir::Value& value);
  Bounds infer(const ir::Value& value);
  Bounds of_result(const ir::Node& node, const ir::Value& value);

  Facts& facts_;
  absl::flat_hash_map<const ir::Value*, Bounds> known_;
  int budget_ = 0;
};

}  // namespace regraft::analysis
