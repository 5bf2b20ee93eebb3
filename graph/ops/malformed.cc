#include "graph/ops/malformed.h"

#include <fmt/format.h>

#include <array>
#include <limits>

namespace regraft::ir {
namespace {

/// ONNX's ops take a sequence in an optional at most, but its inference would nest them for ever.
constexpr int kDeepestType = 8;
constexpr std::int64_t kLargestInt = std::numeric_limits<std::int32_t>::max();

/// ONNX divides by these, or indexes with them as an `int`.
struct Bound {
  std::string_view op, attribute;
  std::int64_t lowest;
};
constexpr auto kBounds = std::to_array<Bound>({
    {"Attention", "kv_num_heads", 1},
    {"Attention", "q_num_heads", 1},
    {"DepthToSpace", "blocksize", 1},
    {"GatherND", "batch_dims", 0},
    {"LayerNormalization", "axis", -kHighestRank},
    {"SpaceToDepth", "blocksize", 1},
});

/// ONNX makes a dimension for each element of a shape, even of one that is only declared.
struct ShapeInput {
  std::string_view op;
  std::size_t index;
};
constexpr auto kShapeInputs = std::to_array<ShapeInput>({
    {"AffineGrid", 1},
    {"CenterCropPad", 1},
    {"Col2Im", 1},
    {"ConstantOfShape", 0},
    {"Expand", 1},
    {"Reshape", 1},
    {"Resize", 3},
});

const Shape* shape_of(std::span<const KnownInput> inputs, std::size_t index) {
  const Type* type = index < inputs.size() ? inputs[index].type : nullptr;
  return type && type->shape ? &*type->shape : nullptr;
}

bool splits_by_zero(std::span<const KnownInput> inputs) {
  const Tensor* split = inputs.size() > 1 ? inputs[1].contents : nullptr;
  return split && split->dims.empty() && is_integer(split->dtype) &&
         Elements(*split)[0] == Number(std::int64_t{0});
}

std::string oversize(const Type* type) {
  for (int depth = 0; type; type = type->element.get()) {
    if (++depth > kDeepestType)
      return fmt::format("the type of an input is nested more than {} deep", kDeepestType);
    if (type->shape && std::ssize(*type->shape) > kHighestRank)
      return fmt::format("an input has more than {} dimensions", kHighestRank);
  }
  return {};
}

}  // namespace

std::string malformation(const Node& node, std::span<const KnownInput> inputs) {
  for (const KnownInput& input : inputs) {
    if (std::string problem = oversize(input.type); !problem.empty()) return problem;
  }
  const std::string_view type = node.op->type;
  // Its inputs then have an axis of heads, and the attributes are not read.
  if (type == "Attention" && shape_of(inputs, 0) && shape_of(inputs, 0)->size() == 4) return {};
  for (const auto& [op, attribute, lowest] : kBounds) {
    const std::int64_t value = op == type ? node.integer(attribute, lowest) : lowest;
    if (value < lowest || value > kLargestInt)
      return fmt::format("its {} cannot be {}", attribute, value);
  }
  for (const auto& [op, index] : kShapeInputs) {
    const Shape* shape = op == type ? shape_of(inputs, index) : nullptr;
    if (shape && !shape->empty() && shape->front().is_constant() &&
        shape->front().value() > kHighestRank) {
      return fmt::format("its result would have more than {} dimensions", kHighestRank);
    }
  }
  return type == "SplitToSequence" && splits_by_zero(inputs) ? "its split cannot be 0" : "";
}

}  // namespace regraft::ir
