#include "graph/ops/fold.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <string>

#include "graph/ops/op_info.h"

namespace regraft::ops {
namespace {

std::size_t width_of(ir::DType dtype) { return ir::info(dtype).bits / 8; }

std::int64_t count_of(const Integers& dims) {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies());
}

/// The runtime has kernels for these types wherever a record has one.
bool is_foldable(ir::DType dtype, const Integers& dims) {
  using enum ir::DType;
  return std::ranges::count(std::array{Float32, Float64, Float16, Int64, Int32, Int8, UInt8, Bool},
                            dtype) > 0 &&
         ir::element_count(dims).value_or(0) > 0;
}

/// Bytes whose elements `fill(first, count, into)` computes. It may write up to a batch beyond
/// them.
template <typename Fill>
Bytes computed_elements(std::uint64_t count, std::size_t width, int cost, Fill fill) {
  const auto read = [width, fill = std::move(fill)](std::uint64_t start, std::span<char> into) {
    constexpr std::uint64_t kFitsCache = 256U << 10U;
    const std::size_t room = std::min<std::uint64_t>(into.size(), kFitsCache);
    const auto block = std::make_unique_for_overwrite<char[]>(room + ((kBatch + 2) * width));
    while (!into.empty()) {
      const std::size_t skipped = start % width;
      const std::size_t size = std::min(into.size(), room);
      fill(start / width, (skipped + size + width - 1) / width, block.get());
      std::memcpy(into.data(), &block[skipped], size);
      start += size;
      into = into.subspan(size);
    }
  };
  return Bytes::computed(count * width, cost, read);
}

/// The same elements along at least two axes, and otherwise as few as can be.
StridedView coalesced(const StridedView& view) {
  StridedView result{{1, 1}, {0, 0}, view.offset};
  for (std::size_t axis = 0; axis < view.dims.size(); ++axis) {
    if (view.dims[axis] == 1) continue;
    if (result.dims.back() == 1 || result.strides.back() == view.dims[axis] * view.strides[axis]) {
      result.dims.back() *= view.dims[axis];
      result.strides.back() = view.strides[axis];
    } else {
      result.dims.push_back(view.dims[axis]);
      result.strides.push_back(view.strides[axis]);
    }
  }
  return result;
}

template <std::size_t Width>
void copy_strided(const char* data, const StridedView& view, std::int64_t first, std::int64_t count,
                  char* into) {
  constexpr auto kWidth = static_cast<std::int64_t>(Width);
  const std::size_t rank = view.dims.size();
  const std::int64_t columns = view.dims[rank - 1], step = view.strides[rank - 1];
  const std::int64_t height = view.dims[rank - 2], row_step = view.strides[rank - 2];
  while (count > 0) {
    std::int64_t offset = view.offset;
    for (std::int64_t axis = std::ssize(view.dims) - 1, rest = first; rest > 0; --axis) {
      offset += rest % view.dims[axis] * view.strides[axis];
      rest /= view.dims[axis];
    }
    const char* from = data + (offset * kWidth);
    const std::int64_t length = std::min(count, columns - (first % columns));
    // A transposition takes several rows at once, and so uses all of each cache line that it reads.
    constexpr std::int64_t kTile = 16;
    const std::int64_t rows =
        length == columns && row_step == 1 && step > 1
            ? std::min({kTile, count / columns, height - (first / columns % height)})
            : 1;
    if (step == 1) {
      std::memcpy(into, from, length * Width);
    } else if (rows == 1) {
      for (std::int64_t i = 0; i < length; ++i)
        std::memcpy(into + (i * kWidth), from + (i * step * kWidth), Width);
    } else {
      for (std::int64_t i = 0; i < length; ++i) {
        for (std::int64_t row = 0; row < rows; ++row)
          std::memcpy(into + ((row * length + i) * kWidth), from + ((i * step + row) * kWidth),
                      Width);
      }
    }
    first += rows * length;
    count -= rows * length;
    into += rows * length * kWidth;
  }
}

}  // namespace

Integers Fold::result_dims(std::size_t output) const {
  Integers dims;
  for (const ir::Dim dim : *outputs[output].shape)
    dims.push_back(dim.is_constant() ? dim.value() : -1);
  return dims;
}

std::optional<std::vector<ir::TensorRef>> fold_by_record(const ir::Node& node,
                                                         std::span<const ir::TensorRef> inputs) {
  const auto fold = info_of(node).fold;
  if (!fold) return std::nullopt;
  std::vector<ir::Type> input_types(inputs.size());
  std::vector<ir::KnownInput> known(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const std::vector<std::int64_t>& dims = inputs[i]->dims;
    if (!is_foldable(inputs[i]->dtype, {dims.begin(), dims.end()})) return std::nullopt;
    input_types[i] = ir::Type::tensor(inputs[i]->dtype, ir::Shape(dims.begin(), dims.end()));
    known[i] = {&input_types[i], inputs[i].get()};
  }
  std::vector<ir::Type> types(node.outputs.size());
  if (!infer_by_record(node, known, types)) return std::nullopt;
  const Fold f{{node, known, types}};
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!is_foldable(types[i].dtype, f.result_dims(i))) return std::nullopt;
  }
  std::vector<ir::TensorRef> results;
  for (Bytes& raw : fold(f)) {
    const Integers dims = f.result_dims(results.size());
    results.push_back(
        ir::make_tensor(types[results.size()].dtype, {dims.begin(), dims.end()}, std::move(raw)));
  }
  return results.empty() ? std::nullopt : std::optional(std::move(results));
}

bool lacks(const Fold& f, std::size_t input, bool (*is_special)(double)) {
  constexpr std::int64_t kMostRead = 1 << 16;
  if (f.tensor(input).size() > kMostRead) return false;
  const ir::Elements elements(f.tensor(input));
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    if (is_special(ir::to_double(elements[i]))) return false;
  }
  return true;
}

StridedView StridedView::of(const ir::Tensor& tensor) {
  StridedView view{{tensor.dims.begin(), tensor.dims.end()}, Integers(tensor.dims.size())};
  std::exclusive_scan(view.dims.rbegin(), view.dims.rend(), view.strides.rbegin(), std::int64_t{1},
                      std::multiplies());
  return view;
}

Folded copy_views(const ir::Tensor& tensor, std::span<const StridedView> views) {
  std::int64_t lowest = tensor.size(), highest = 0;
  for (const StridedView& view : views) {
    std::int64_t low = view.offset, high = view.offset;
    for (std::size_t axis = 0; axis < view.dims.size(); ++axis)
      (view.strides[axis] < 0 ? low : high) += (view.dims[axis] - 1) * view.strides[axis];
    lowest = std::min(lowest, low);
    highest = std::max(highest, high);
  }
  const std::size_t width = width_of(tensor.dtype);
  const auto data = std::make_shared<const std::string>(
      tensor.raw().read(lowest * width, (highest + 1 - lowest) * width));
  // The results hold all that they pick from in memory, which is dearer than any computation.
  constexpr std::size_t kMostHeld = 64U << 10U;
  const int cost = data->size() <= kMostHeld ? 1 : Bytes::kTooCostly;
  const auto copy = width == 1   ? copy_strided<1>
                    : width == 2 ? copy_strided<2>
                    : width == 4 ? copy_strided<4>
                                 : copy_strided<8>;
  Folded results;
  for (const StridedView& each : views) {
    StridedView view = coalesced(each);
    view.offset -= lowest;
    results.push_back(computed_elements(count_of(view.dims), width, cost,
                                        [=](std::uint64_t first, std::size_t count, char* into) {
                                          copy(data->data(), view, static_cast<std::int64_t>(first),
                                               static_cast<std::int64_t>(count), into);
                                        }));
  }
  return results;
}

Bytes broadcast_to(const ir::Tensor& tensor, const Integers& dims) {
  if (count_of(dims) == tensor.size()) return tensor.raw();
  const StridedView own = StridedView::of(tensor);
  StridedView view{dims, Integers(dims.size())};
  for (std::size_t axis = 0; axis < own.dims.size(); ++axis) {
    if (own.dims[axis] > 1) view.strides[dims.size() - own.dims.size() + axis] = own.strides[axis];
  }
  return copy_views(tensor, {&view, 1}).front();
}

Bytes concatenate(std::vector<Bytes> parts, std::uint64_t rows) {
  if (rows == 1) return Bytes::join(std::move(parts));
  std::uint64_t row_size = 0;
  int cost = 0;
  for (const Bytes& part : parts) {
    row_size += part.size() / rows;
    cost = std::max(cost, part.cost());
  }
  auto read = [=, parts = std::move(parts)](std::uint64_t start, std::span<char> into) {
    std::uint64_t column = 0;
    for (const Bytes& part : parts) {
      const std::uint64_t size = part.size() / rows;
      // How many of this part's bytes come before a place in the result.
      const auto before = [&](std::uint64_t place) {
        return (place / row_size * size) + std::clamp(place % row_size, column, column + size) -
               column;
      };
      const std::uint64_t first = before(start), end = before(start + into.size());
      const auto data = std::make_unique_for_overwrite<char[]>(end - first);
      part.read_into(first, {data.get(), end - first});
      for (std::uint64_t at = first, length = 0; at < end; at += length) {
        length = std::min(end - at, size - (at % size));
        std::memcpy(&into[(at / size * row_size) + column + (at % size) - start], &data[at - first],
                    length);
      }
      column += size;
    }
  };
  return Bytes::computed(rows * row_size, cost + 1, std::move(read));
}

Bytes map_batches(const Fold& f, MapBatches map) {
  const Integers dims = f.result_dims();
  std::vector<std::pair<Bytes, std::size_t>> inputs;
  int cost = 1;
  for (std::size_t i = 0; i < f.inputs.size(); ++i) {
    cost += inputs.emplace_back(broadcast_to(f.tensor(i), dims), width_of(f.dtype(i))).first.cost();
  }
  auto fill = [map, inputs = std::move(inputs)](std::uint64_t first, std::size_t count,
                                                char* into) {
    std::size_t size = 0;
    for (const auto& [bytes, width] : inputs) size += (count + kBatch) * width;
    const auto blocks = std::make_unique_for_overwrite<char[]>(size);
    absl::InlinedVector<const char*, 3> starts;
    for (char* block = blocks.get(); const auto& [bytes, width] : inputs) {
      starts.push_back(block);
      bytes.read_into(first * width, {block, count * width});
      block = std::fill_n(block + (count * width), kBatch * width, '\0');
    }
    map(starts, into, count);
  };
  return computed_elements(count_of(dims), width_of(f.outputs[0].dtype), cost, std::move(fill));
}

}  // namespace regraft::ops
