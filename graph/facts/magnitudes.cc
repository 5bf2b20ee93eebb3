#include "graph/facts/magnitudes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace regraft::analysis {
namespace {

/// Without their signs, IEEE numbers are ordered as their bits are, with NaN last.
template <typename Bits>
Magnitudes magnitudes_by_bits(const ir::Tensor& tensor) {
  constexpr Bits kAll = std::numeric_limits<Bits>::max();
  Bits largest = 0;
  Bits below_smallest = kAll;  // One less than 0 wraps around, and so never counts.
  tensor.raw().stream([&](std::string_view piece) {
    for (std::size_t at = 0; at + sizeof(Bits) <= piece.size(); at += sizeof(Bits)) {
      Bits bits = 0;
      std::memcpy(&bits, &piece[at], sizeof(Bits));
      bits &= kAll >> 1U;
      largest = std::max(largest, bits);
      below_smallest = std::min<Bits>(below_smallest, bits - 1);
    }
  });
  if (largest == 0) return {};
  return {ir::decode_float(tensor.dtype, below_smallest + 1),
          ir::decode_float(tensor.dtype, largest)};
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
