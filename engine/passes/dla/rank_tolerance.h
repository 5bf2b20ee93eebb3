// Which values may gain leading axes of size 1, up to rank 4, with no reader minding.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/facts/facts.h"
#include "graph/ir/model.h"

namespace regraft::analysis {

constexpr std::int64_t kPromotedRank = 4;

/// Takes one walk over the model and one bit for each value, and describes the model as it was
/// then.
///
/// An elementwise op does not mind, if its own readers do not, or if its result has rank 4 already.
/// An output of the main graph does not mind, since a Squeeze can restore it. Every other reader
/// does: any other op, a parameter such as PRelu's slope, and a subgraph that captures the value.
class RankTolerance {
 public:
  RankTolerance(const ir::Model& model, const Facts& facts);

  /// Whether it is a tensor below rank 4, of a type that runtimes can reshape.
  bool is_low(const ir::Value& value) const;
  /// Whether it is low, and none of its readers minds.
  bool allows(const ir::Value& value) const { return is_tolerated_[value.id]; }
  bool allows(const ir::Use& use) const;

 private:
  const ir::Graph& main_;
  const Facts& facts_;
  std::vector<bool> is_tolerated_;
};

}  // namespace regraft::analysis
