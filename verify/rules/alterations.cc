#include "verify/rules/alterations.h"

#include <algorithm>

namespace regraft::verify {

void reshape(Sketch::Input& input, ir::DType dtype, std::vector<Sketch::Size> shape) {
  Sketch::Input changed{input.name, dtype, std::move(shape)};
  if (input.constant) changed.constant = recast(*input.constant, dtype, changed.dims());
  if (changed.constant || !input.constant) input = std::move(changed);
}

void retype(Sketch& sketch, ir::DType from, ir::DType to) {
  for (Sketch::Input& input : sketch.inputs) {
    if (input.dtype == from && !is_structural(input)) reshape(input, to, input.shape);
  }
  for (Sketch::Input& result : sketch.opaque_results)
    result.dtype = result.dtype == from ? to : result.dtype;
}

void resize(Sketch& sketch, std::int64_t from, std::int64_t to) {
  for (Sketch::Input& input : sketch.inputs) {
    if (is_structural(input)) {
      std::vector<ir::Number> numbers = numbers_of(*input.constant);
      // An axis is small too, and would be taken for a size.
      if (from > 2) std::ranges::replace(numbers, ir::Number(from), ir::Number(to));
      input.constant = ir::make_tensor(input.dtype, input.dims(), numbers);
      continue;
    }
    std::vector<Sketch::Size> shape = input.shape;
    for (Sketch::Size& size : shape) size.value = size.value == from ? to : size.value;
    reshape(input, input.dtype, std::move(shape));
  }
}

std::vector<ir::Number> numbers_of(const ir::Tensor& tensor) {
  if (!ir::Elements::readable(tensor.dtype)) return {};
  const ir::Elements elements(tensor);
  std::vector<ir::Number> numbers;
  for (std::int64_t i = 0; i < elements.size(); ++i) numbers.push_back(elements[i]);
  return numbers;
}

bool is_structural(const Sketch::Input& input) {
  return input.constant && input.dtype == ir::DType::Int64 && input.shape.size() <= 1 &&
         input.constant->size() <= analysis::kMostTrackedElements;
}

}  // namespace regraft::verify
