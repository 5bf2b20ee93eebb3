#include "analysis/size_origin.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace regraft::analysis {
namespace {

/// The elements of any input, of whatever type and rank, may decide the size of the result.
constexpr auto kSizedByElements = std::to_array<std::string_view>(
    {"Compress", "ImageDecoder", "NonMaxSuppression", "NonZero", "OneHot", "Range",
     "StringNormalizer", "StringSplit", "Unique"});

/// Whether the op may read sizes, bounds or scales from this input's elements.
bool may_give_sizes(const ir::Node& node, const Fact& input) {
  if (std::ranges::count(kSizedByElements, node.op->type) > 0) return true;
  return input.rank() <= 1 &&
         (ir::is_integer(input.type.dtype) || node.is("Resize") || node.is("Upsample"));
}

}  // namespace

Dims::Origin origin_of_sizes(const ir::Value& value, Facts& facts) {
  const ir::Node* node = value.producer;
  if (!node || node->is_opaque() || node->has_subgraphs()) return Dims::Origin::Inner;
  const auto are_from_shapes = [&](const auto& dims) {
    return dims &&
           std::ranges::all_of(*dims, [&](Dim dim) { return facts.dims().is_from_shapes(dim); });
  };
  const auto is_settled = [&](const ir::Value* input) {
    if (!input) return true;
    const Fact& fact = facts.of(*input);
    return are_from_shapes(fact.type.shape) &&
           (fact.constant || !may_give_sizes(*node, fact) || are_from_shapes(fact.contents));
  };
  return std::ranges::all_of(node->inputs, is_settled) ? Dims::Origin::Shapes : Dims::Origin::Inner;
}

}  // namespace regraft::analysis
