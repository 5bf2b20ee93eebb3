#include "verify/models/samples.h"

#include <algorithm>
#include <vector>

#include "verify/inputs/values.h"

namespace regraft::verify {
namespace {

ir::TensorRef joined(std::span<const ir::TensorRef> parts, std::size_t axis) {
  const ir::Tensor& first = *parts[0];
  const auto is_unlike = [&](const ir::TensorRef& part) { return part->dims != first.dims; };
  if (!ir::Elements::readable(first.dtype) || axis >= first.dims.size() ||
      std::ranges::any_of(parts, is_unlike))
    return nullptr;
  std::vector<ir::Elements> entries;
  for (const ir::TensorRef& part : parts) entries.emplace_back(*part);
  const std::int64_t block = *ir::element_count(std::span(first.dims).subspan(axis));
  std::vector<ir::Number> numbers;
  for (std::int64_t start = 0; start < first.size(); start += block) {
    for (const ir::Elements& entry : entries) {
      for (std::int64_t i = start; i < start + block; ++i) numbers.push_back(entry[i]);
    }
  }
  std::vector<std::int64_t> dims = first.dims;
  dims[axis] *= std::ssize(parts);
  return ir::make_tensor(first.dtype, std::move(dims), numbers);
}

}  // namespace

ir::TensorRef converted(const ir::TensorRef& tensor, ir::DType dtype) {
  if (tensor->dtype == dtype) return tensor;
  if (!ir::Elements::readable(tensor->dtype) || !ir::Elements::readable(dtype)) return nullptr;
  const ir::Elements elements(*tensor);
  std::vector<ir::Number> numbers;
  numbers.reserve(elements.size());
  for (std::int64_t i = 0; i < elements.size(); ++i) numbers.push_back(nearest(elements[i], dtype));
  return ir::make_tensor(dtype, tensor->dims, numbers);
}

std::optional<Sample> stacked(std::span<const Sample> entries,
                              const std::map<std::string, std::size_t>& axes) {
  Sample batch = entries[0];
  for (auto& [name, value] : batch.values) {
    if (!axes.contains(name) || !value.tensor) continue;
    std::vector<ir::TensorRef> parts;
    for (const Sample& entry : entries) parts.push_back(entry.values.at(name).tensor);
    value.tensor = joined(parts, axes.at(name));
    if (!value.tensor) return std::nullopt;
  }
  return batch;
}

}  // namespace regraft::verify
