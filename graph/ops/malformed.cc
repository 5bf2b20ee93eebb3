#include "graph/ops/malformed.h"

#include <fmt/format.h>

#include <limits>

#include "graph/ops/op_info.h"

namespace regraft::ops {
namespace {

using ir::kHighestRank;

/// ONNX's ops take a sequence in an optional at most, but its inference would nest them for ever.
constexpr int kDeepestType = 8;

std::string oversize(const ir::Type* type) {
  for (int depth = 0; type; type = type->element.get()) {
    if (++depth > kDeepestType)
      return fmt::format("the type of an input is nested more than {} deep", kDeepestType);
    if (type->shape && std::ssize(*type->shape) > kHighestRank)
      return fmt::format("an input has more than {} dimensions", kHighestRank);
  }
  return {};
}

}  // namespace

std::string malformation(const ir::Node& node, KnownInputs inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (std::string problem = oversize(inputs[i].type); !problem.empty()) return problem;
    // ONNX makes a dimension for each element of a shape, even of one that is only declared.
    const ir::Shape* shape = known_shape(inputs, i);
    if (shape && !shape->empty() && shape->front().is_constant() &&
        shape->front().value() > kHighestRank && has_role(node, i, kShape)) {
      return fmt::format("its result would have more than {} dimensions", kHighestRank);
    }
  }
  const auto malformed = info_of(*node.op).malformed;
  return malformed ? malformed(node, inputs) : std::string();
}

std::string check_at_least(const ir::Node& node, std::string_view attribute, std::int64_t lowest) {
  const std::int64_t value = node.integer(attribute, lowest);
  if (value >= lowest && value <= std::numeric_limits<std::int32_t>::max()) return {};
  return fmt::format("its {} cannot be {}", attribute, value);
}

const ir::Shape* known_shape(KnownInputs inputs, std::size_t index) {
  const ir::Type* type = index < inputs.size() ? inputs[index].type : nullptr;
  return type && type->shape ? &*type->shape : nullptr;
}

}  // namespace regraft::ops
