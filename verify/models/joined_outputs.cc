#include "verify/models/joined_outputs.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <string>

#include "graph/facts/facts.h"

namespace regraft::verify {
namespace {

std::optional<JoinedParts> parts_of(const ir::Node& concat, const analysis::Facts& facts) {
  constexpr std::size_t kMostParts = 8;
  JoinedParts parts{concat.integer("axis", 0)};
  for (const ir::Value* input : concat.inputs) {
    const std::optional<ir::Shape> shape = input ? facts.of(*input).type.shape : std::nullopt;
    if (shape && parts.axis < 0) parts.axis += std::ssize(*shape);
    if (!shape || parts.axis < 0 || parts.axis >= std::ssize(*shape) ||
        !(*shape)[parts.axis].is_constant())
      return std::nullopt;
    parts.sizes.push_back((*shape)[parts.axis].value());
  }
  return parts.sizes.size() <= kMostParts ? std::optional(parts) : std::nullopt;
}

/// With 0 outside one part, so that places stay what they are.
ir::TensorRef only_part(const ir::Tensor& tensor, std::int64_t axis, std::int64_t start,
                        std::int64_t size) {
  const std::size_t row =
      ir::raw_size(tensor.dtype, *ir::element_count(std::span(tensor.dims).subspan(axis + 1)));
  const std::string whole = tensor.raw().read();
  std::string part(whole.size(), '\0');
  for (std::size_t at = start * row; size > 0 && at < whole.size(); at += tensor.dims[axis] * row)
    whole.copy(&part[at], size * row, at);
  return ir::make_tensor(tensor.dtype, tensor.dims, Bytes(std::move(part)));
}

}  // namespace

std::vector<std::optional<JoinedParts>> joined_parts(const ir::Model& model) {
  std::optional<analysis::Facts> facts;
  std::vector<std::optional<JoinedParts>> all;
  for (const ir::Value* output : model.main_graph().results->inputs) {
    const bool is_joined = output->producer && output->producer->is("Concat");
    if (is_joined && !facts) facts.emplace(model);
    all.push_back(is_joined ? parts_of(*output->producer, *facts) : std::nullopt);
  }
  return all;
}

Deviation measure_apart(const analysis::RuntimeValue& expected, const analysis::RuntimeValue& found,
                        const JoinedParts& parts, Tolerance tolerance) {
  Deviation worst = measure(expected, found, tolerance);
  const ir::TensorRef& wanted = expected.tensor;
  if (!worst.fault.empty() || worst.error == 0 || !wanted ||
      ir::info(wanted->dtype).bits % 8 != 0 || parts.axis >= std::ssize(wanted->dims) ||
      wanted->dims[parts.axis] != std::reduce(parts.sizes.begin(), parts.sizes.end()))
    return worst;
  tolerance.least_scale = std::max(tolerance.least_scale, std::min(worst.scale, 1.0));
  for (std::int64_t start = 0; const std::int64_t size : parts.sizes) {
    const Deviation part = measure(*only_part(*wanted, parts.axis, start, size),
                                   *only_part(*found.tensor, parts.axis, start, size), tolerance);
    if (!part.fault.empty()) return part;
    start += size;
  }
  return worst;
}

}  // namespace regraft::verify
