// How large the values of a model become when it runs.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "graph/ir/model.h"
#include "regraft/options.h"

namespace regraft::engine {

/// Below this, a float16 has fewer digits.
constexpr double kSmallestHalf = 0x1p-14;

/// The peak of a tensor is its largest finite magnitude in one run. A peak of 0 says nothing: the
/// tensor may be empty, or in a branch that was not taken.
struct Peaks {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = 0;

  bool are_within(double low, double high) const { return low <= lowest && highest <= high; }
};

struct Ranges {
  absl::flat_hash_map<std::uint32_t, Peaks> by_value;
  std::size_t runs = 0;
  std::string obstacle;  ///< Why the model could not be run; empty if it could.

  Peaks of(const ir::Value* value) const {
    const auto found = value ? by_value.find(value->id) : by_value.end();
    return found == by_value.end() ? Peaks() : found->second;
  }
};

}  // namespace regraft::engine

/// Runs models on samples for the engine, which has none.
class regraft::RangeSource {
 public:
  virtual ~RangeSource() = default;

  /// Of the float32 values of the model as it is after `step` firings. Throws `Error` for samples
  /// that do not fit it.
  virtual engine::Ranges measure(const ir::Model& model, std::size_t step) = 0;
};
