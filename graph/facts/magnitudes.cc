#include "graph/facts/magnitudes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace regraft::analysis {
namespace {

/// Without their signs, IEEE numbers are ordered as their bits are, with NaN last.
template <typename Bits>
Magnitudes magnitudes_by_bits(const ir::Tensor& tensor) {
  constexpr Bits kAll = std::numeric_limits<Bits>::max();
  // A lane for each element of a batch lets the compiler use vector instructions.
  using Batch = std::array<Bits, 64 / sizeof(Bits)>;
  Batch largest{};
  Batch below_smallest{};  // One less than 0 wraps around, and so never counts.
  below_smallest.fill(kAll);
  tensor.raw().stream([&](std::string_view piece) {
    Batch high = largest, low = below_smallest;
    for (std::size_t at = 0; at < piece.size(); at += sizeof(Batch)) {
      Batch batch{};
      if (piece.size() - at >= sizeof(Batch)) {
        std::memcpy(batch.data(), &piece[at], sizeof(Batch));
      } else {
        std::memcpy(batch.data(), &piece[at], piece.size() - at);
      }
      for (std::size_t i = 0; i < batch.size(); ++i) {
        const Bits bits = batch[i] & (kAll >> 1U);
        high[i] = std::max(high[i], bits);
        low[i] = std::min<Bits>(low[i], bits - 1);
      }
    }
    largest = high;
    below_smallest = low;
  });
  if (std::ranges::max(largest) == 0) return {};
  return {ir::decode_float(tensor.dtype, std::ranges::min(below_smallest) + 1),
          ir::decode_float(tensor.dtype, std::ranges::max(largest))};
}

}  // namespace

std::optional<Magnitudes> magnitudes(const ir::Tensor& tensor) {
  switch (ir::is_float(tensor.dtype) ? ir::info(tensor.dtype).bits : 0) {
    case 16: return magnitudes_by_bits<std::uint16_t>(tensor);
    case 32: return magnitudes_by_bits<std::uint32_t>(tensor);
    case 64: return magnitudes_by_bits<std::uint64_t>(tensor);
    default: return std::nullopt;
  }
}

bool is_trained(const ir::Tensor& tensor) {
  constexpr std::int64_t kMostRead = 256;
  constexpr std::size_t kFewestFractions = 16;
  if (!ir::is_float(tensor.dtype)) return false;
  const std::int64_t count = std::min(tensor.size(), kMostRead);
  const Bytes front(tensor.raw().read(0, ir::raw_size(tensor.dtype, count)));
  const ir::Elements elements(*ir::make_tensor(tensor.dtype, {count}, front));
  absl::flat_hash_set<double> fractions;
  for (std::int64_t i = 0; i < count && fractions.size() < kFewestFractions; ++i) {
    // Products with halves, quarters and so on, down to 256ths, are often exact.
    const double scaled = std::abs(ir::to_double(elements[i])) * 256;
    if (scaled > std::floor(scaled)) fractions.insert(scaled);
  }
  return fractions.size() == kFewestFractions;
}

}  // namespace regraft::analysis
