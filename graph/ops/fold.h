// Computes the commonest ops by their records, so that few models need ONNX Runtime at all.
//
// A record only ever gives the bits that the runtime would. It declines all else: sums, whose order
// depends on the processor, approximated functions, arithmetic in rare types, and empty tensors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/ops/plain_node.h"

namespace regraft::ops {

/// The elements of each output, which may be computed only as they are read. Empty to decline.
using Folded = std::vector<Bytes>;

/// A plain node whose inputs all have contents, and whose outputs have fixed sizes.
struct Fold : PlainNode {
  const ir::Tensor& tensor(std::size_t index) const { return *inputs[index].contents; }
  Integers result_dims(std::size_t output = 0) const;
};

/// `inputs` has null where the node leaves one out. Nothing if the record declines.
std::optional<std::vector<ir::TensorRef>> fold_by_record(const ir::Node& node,
                                                         std::span<const ir::TensorRef> inputs);

// What the functions of records share.

/// Elements of a tensor in another order, counted in elements, as NumPy's views are.
struct StridedView {
  static StridedView of(const ir::Tensor& tensor);

  Integers dims, strides;
  std::int64_t offset = 0;
};

/// Whether an input of floats is small, and has no element that `is_special`.
bool lacks(const Fold& f, std::size_t input, bool (*is_special)(double));

Folded copy_views(const ir::Tensor& tensor, std::span<const StridedView> views);
Bytes broadcast_to(const ir::Tensor& tensor, const Integers& dims);
/// Each part has so many rows, and a row of the result has one of each.
Bytes concatenate(std::vector<Bytes> parts, std::uint64_t rows);

/// A fixed count, since that is what compilers turn into vector instructions at -O2.
constexpr std::size_t kBatch = 16;
using MapBatches = void (*)(std::span<const char* const> inputs, char* output, std::size_t count);
/// Applies `map` to the inputs, broadcast to the result.
Bytes map_batches(const Fold& f, MapBatches map);

/// Applies `Function` to the elements at each place of inputs of the types `In`.
template <typename Function, typename Out, typename... In>
Folded map_elements(const Fold& f) {
  const MapBatches map = [](std::span<const char* const> inputs, char* output, std::size_t count) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      std::tuple<std::array<In, kBatch>...> operands;
      std::array<Out, kBatch> result{};
      for (std::size_t done = 0; done < count; done += kBatch) {
        (std::memcpy(std::get<I>(operands).data(), inputs[I] + (done * sizeof(In)),
                     kBatch * sizeof(In)),
         ...);
        for (std::size_t i = 0; i < kBatch; ++i)
          result[i] = static_cast<Out>(Function()(std::get<I>(operands)[i]...));
        std::memcpy(output + (done * sizeof(Out)), result.data(), sizeof(result));
      }
    }(std::index_sequence_for<In...>());
  };
  return {map_batches(f, map)};
}

/// Calls `fold` with a zero of the C++ type for `dtype`, if that is one of the two usual floats.
Folded with_float_type(ir::DType dtype, auto fold) {
  if (dtype == ir::DType::Float32) return fold(float());
  return dtype == ir::DType::Float64 ? fold(double()) : Folded();
}

/// The same, and for the two usual integers.
Folded with_number_type(ir::DType dtype, auto fold) {
  if (dtype == ir::DType::Int64) return fold(std::int64_t());
  return dtype == ir::DType::Int32 ? fold(std::int32_t()) : with_float_type(dtype, fold);
}

}  // namespace regraft::ops
