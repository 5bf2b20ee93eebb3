#include "graph/sizes/reshape_target.h"

#include <algorithm>

namespace regraft::analysis {

std::optional<std::vector<std::int64_t>> constant_reshape_target(
    const std::optional<ir::Shape>& input, const ir::Shape& wanted, Dims& dims) {
  std::vector<std::int64_t> target;
  bool may_copy_zero = false;
  for (const Dim size : wanted) {
    const std::size_t axis = target.size();
    if (size.is_constant() && size != 0) {
      target.push_back(size.value());
    } else if (input && axis < input->size() && dims.equal(size, (*input)[axis]) == true) {
      target.push_back(0);
      may_copy_zero = may_copy_zero || dims.bounds(size).low <= 0;
    } else if (size == 0) {
      return std::nullopt;
    } else {
      target.push_back(-1);
    }
  }
  // Beside a size of 0, nothing says what is left over.
  const auto left_over = std::ranges::count(target, -1);
  const bool adds_left_over = left_over > std::ranges::count(wanted, Dim(-1));
  if (left_over > 1 || (adds_left_over && may_copy_zero)) return std::nullopt;
  return target;
}

}  // namespace regraft::analysis
