#include "verify/regions/iterations.h"

#include <algorithm>

namespace regraft::verify {
namespace {

using analysis::RuntimeValue;
using Arguments = std::optional<std::vector<RuntimeValue>>;

std::optional<double> number_in(const RuntimeValue& value) {
  if (!value.tensor || value.tensor->size() != 1 || !ir::Elements::readable(value.tensor->dtype))
    return std::nullopt;
  return ir::to_double(ir::Elements(*value.tensor)[0]);
}

ir::TensorRef scalar(ir::DType dtype, std::int64_t number) {
  return ir::make_tensor(dtype, {}, std::vector<ir::Number>{number});
}

Arguments of_loop(std::int64_t iteration, std::span<const RuntimeValue> operands,
                  std::span<const RuntimeValue> results) {
  if (operands.size() < 2) return std::nullopt;
  // The condition, and the carried values.
  const std::size_t count = operands.size() - 1;
  const auto state =
      iteration == 0 ? operands.last(count) : results.first(std::min(count, results.size()));
  const std::optional<double> limit = number_in(operands[0]);
  if (state.size() != count || (limit && *limit <= static_cast<double>(iteration)) ||
      number_in(state[0]) == 0)
    return std::nullopt;
  std::vector<RuntimeValue> arguments{scalar(ir::DType::Int64, iteration)};
  arguments.insert(arguments.end(), state.begin(), state.end());
  if (!arguments[1].tensor) arguments[1] = scalar(ir::DType::Bool, 1);
  return arguments;
}

/// Null past the end.
ir::TensorRef slice_of(const ir::Tensor& tensor, std::int64_t axis, std::int64_t index,
                       bool from_back) {
  if (axis < 0) axis += std::ssize(tensor.dims);
  const int bits = ir::info(tensor.dtype).bits;
  if (axis < 0 || axis >= std::ssize(tensor.dims) || index >= tensor.dims[axis] ||
      !ir::Elements::readable(tensor.dtype) || bits % 8 != 0)
    return nullptr;
  std::vector<std::int64_t> dims = tensor.dims;
  const std::uint64_t count = dims[axis];
  const std::uint64_t block =
      ir::raw_size(tensor.dtype, *ir::element_count(std::span(dims).subspan(axis + 1)));
  dims.erase(dims.begin() + axis);
  const Bytes whole = tensor.raw();
  std::string part;
  for (std::uint64_t start = block * (from_back ? count - 1 - index : index); start < whole.size();
       start += block * count)
    part += whole.read(start, block);
  return ir::make_tensor(tensor.dtype, std::move(dims), Bytes(std::move(part)));
}

Arguments of_scan(std::int64_t iteration, std::span<const ir::Attribute> attributes,
                  std::span<const RuntimeValue> operands, std::span<const RuntimeValue> results) {
  const auto entry = [&](std::string_view name, std::size_t index) -> std::int64_t {
    const auto found = std::ranges::find(attributes, name, &ir::Attribute::name);
    const auto list =
        found == attributes.end() ? std::span<const std::int64_t>() : found->all<std::int64_t>();
    return index < list.size() ? list[index] : 0;
  };
  const std::size_t scanned = entry("num_scan_inputs", 0);
  const auto earlier = iteration == 0 ? operands : results;
  // At opset 8, a Scan takes lengths first, and has a batch.
  if (scanned == 0 || scanned > operands.size() || earlier.size() < operands.size() - scanned ||
      !std::ranges::all_of(operands,
                           [](const RuntimeValue& each) { return each.tensor != nullptr; }))
    return std::nullopt;
  std::vector<RuntimeValue> arguments(earlier.begin(),
                                      earlier.begin() + (operands.size() - scanned));
  for (std::size_t i = 0; const RuntimeValue& operand : operands.last(scanned)) {
    ir::TensorRef slice = slice_of(*operand.tensor, entry("scan_input_axes", i), iteration,
                                   entry("scan_input_directions", i) != 0);
    if (!slice) return std::nullopt;
    arguments.emplace_back(std::move(slice));
    ++i;
  }
  return arguments;
}

Arguments of_sequence_map(std::size_t iteration, std::span<const RuntimeValue> operands) {
  std::vector<RuntimeValue> arguments;
  for (const RuntimeValue& operand : operands) {
    if (!operand.tensor && iteration >= operand.items.size()) return std::nullopt;
    arguments.push_back(operand.tensor ? operand : operand.items[iteration]);
  }
  return arguments;
}

}  // namespace

Arguments arguments_for(std::int64_t iteration, const Trace::Enter& enter,
                        std::span<const RuntimeValue> operands,
                        std::span<const RuntimeValue> results) {
  switch (enter.kind) {
    using enum Trace::Enter::Kind;
    case Loop: return of_loop(iteration, operands, results);
    case Scan: return of_scan(iteration, enter.attributes, operands, results);
    case SequenceMap: return of_sequence_map(iteration, operands);
    case Call: return iteration == 0 ? Arguments({operands.begin(), operands.end()}) : std::nullopt;
    default: {
      const bool is_taken = iteration == 0 && !operands.empty() &&
                            number_in(operands[0]) == (enter.kind == Then ? 1 : 0);
      return is_taken ? Arguments(std::in_place) : std::nullopt;
    }
  }
}

}  // namespace regraft::verify
