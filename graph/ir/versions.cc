#include "graph/ir/versions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/ir/schema.h"

namespace regraft::ir {
namespace {

/// From the oldest IR version on, without the newest, to which ONNX may still add opsets.
constexpr auto kNewestOpsets =
    std::to_array<std::int64_t>({8, 9, 10, 11, 14, 18, 20, 22, 23, 24, 27});

/// Element types are numbered in the order in which they came. Each row has the last of a version.
constexpr auto kLastDTypes = std::to_array<std::pair<DType, std::int64_t>>({
    {DType::Complex128, kOldestIrVersion},
    {DType::BFloat16, 4},
    {DType::Float8E5M2FNUZ, 9},
    {DType::Int4, 10},
    {DType::Float4E2M1, 11},
    {DType::Float8E8M0, 12},
    {DType::Int2, 13},
    {DType::Float6E3M2, 14},
});

}  // namespace

std::int64_t newest_ir_version() { return kOldestIrVersion + std::ssize(kNewestOpsets); }

std::int64_t newest_opset_of(std::int64_t ir_version) {
  if (ir_version == newest_ir_version()) return Schema::newest_opset("");
  return kNewestOpsets.at(ir_version - kOldestIrVersion);
}

std::int64_t ir_version_for_opset(std::int64_t opset) {
  return kOldestIrVersion +
         (std::ranges::lower_bound(kNewestOpsets, opset) - kNewestOpsets.begin());
}

std::int64_t ir_version_for(DType dtype) {
  for (const auto& [last, version] : kLastDTypes) {
    if (dtype <= last) return version;
  }
  return newest_ir_version() + 1;
}

std::int64_t ir_version_for(const Type& type) {
  constexpr std::int64_t kOptionalAndSparseSince = 8;
  const bool is_new_kind =
      type.kind == Type::Kind::Optional || type.kind == Type::Kind::SparseTensor;
  return std::max({ir_version_for(type.dtype), is_new_kind ? kOptionalAndSparseSince : 0,
                   type.element ? ir_version_for(*type.element) : 0});
}

}  // namespace regraft::ir
