#include "verify/inputs/roles.h"

#include <absl/container/flat_hash_map.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "graph/ops/op_info.h"

namespace regraft::verify {
namespace {

using ir::Node;
using ir::Value;

ir::Shape indexed_sizes(const Node& node, const ops::Operand& indices,
                        const analysis::Facts& facts) {
  const std::optional<ir::Shape>& shape = facts.of(*node.input(indices.table)).type.shape;
  if (!shape || shape->empty()) return {1};
  if (indices.roles.has_any(ops::kCoordinates)) return *shape;
  const std::int64_t axis = node.integer("axis", 0);
  const std::size_t place = axis < 0 ? axis + std::ssize(*shape) : axis;
  return {place < shape->size() ? (*shape)[place] : 1};
}

bool feeds_softmax(const Node& node) {
  const auto is_softmax = [](const ir::Use& use) {
    return use.node->op && use.node->is("Softmax");
  };
  return node.output(0) && std::ranges::any_of(node.output(0)->uses, is_softmax);
}

/// Follows an input through the nodes that move, cast or scale its elements.
class UseFinder {
 public:
  UseFinder(const Value& input, const analysis::Facts& facts, InputRole& role)
      : facts_(facts), dtype_(facts.of(input).type.dtype), role_(role) {
    follow(input, 1);
    while (!open_.empty()) {
      const auto [value, factor] = open_.back();
      open_.pop_back();
      for (const auto& [node, place] : value->uses) {
        if (node->op) visit(*node, place, factor);
      }
    }
  }

 private:
  /// `value` is the input divided by `factor`.
  void follow(const Value& value, double factor) {
    if (seen_.insert(&value).second) open_.emplace_back(&value, factor);
  }

  void visit(const Node& node, std::size_t place, double factor) {
    if (factor == 1) note_operand(node, place);
    const bool moves =
        ops::moves_elements_of(node, place) || (place == 0 && ops::has(node, ops::kCast));
    const std::optional<double> scaled = moves ? 1 : scaling(node, place);
    if (!scaled) return note_thresholds(node, factor);
    for (const Value* output : node.outputs) {
      if (output) follow(*output, factor / *scaled);
    }
  }

  std::optional<double> scaling(const Node& node, std::size_t place) const {
    if (!node.is("Mul") && (!node.is("Div") || place != 0)) return std::nullopt;
    const Value* other = node.input(1 - place);
    const double number = other ? scalar_of(*other, facts_).value_or(0) : 0;
    if (!std::isnormal(number)) return std::nullopt;
    return node.is("Mul") ? number : 1 / number;
  }

  void note_operand(const Node& node, std::size_t place) {
    const ops::Operand* operand = ops::operand_at(node, place);
    if (operand && operand->roles.has_any(ops::kIndices | ops::kCoordinates) &&
        node.input(operand->table)) {
      std::ranges::copy(indexed_sizes(node, *operand, facts_), std::back_inserter(role_.indexed));
    }
    for (const ir::Attribute& attribute : node.attributes) {
      if (dtype_ == ir::DType::String)
        std::ranges::copy(attribute.all<std::string>(), std::back_inserter(role_.words));
    }
    role_.is_count |= ops::has_role(node, place, ops::kCount);
    if (node.is("Cast") && ir::is_integer(dtype_) &&
        node.integer("to", 0) == static_cast<std::int64_t>(ir::DType::Bool))
      role_.kind = InputRole::Kind::Mask;
    if (node.is("Add") && ir::is_float(dtype_) && feeds_softmax(node))
      role_.kind = InputRole::Kind::AdditiveMask;
    if (ops::has(node, ops::kRecurrent) && ir::is_integer(dtype_))
      role_.kind = InputRole::Kind::Lengths;
  }

  void note_thresholds(const Node& node, double factor) {
    const auto add = [&](const Value* operand) {
      const ir::TensorRef constant = operand ? facts_.of(*operand).constant : nullptr;
      if (!constant || constant->size() == 0 || !ir::Elements::readable(constant->dtype)) return;
      const bool is_per_channel =
          !ops::is_broadcasting(node) || (!constant->dims.empty() && constant->dims.back() == 1);
      role_.thresholds.push_back({constant, node.is("Add") ? -factor : factor, is_per_channel});
    };
    constexpr std::size_t kMean = 3;
    if (node.is("BatchNormalization")) add(node.input(kMean));
    if (ops::has(node, ops::kBroadcasting | ops::kUnary) && !ops::has(node, ops::kCheckUnderflow))
      std::ranges::for_each(node.inputs, add);
  }

  const analysis::Facts& facts_;
  ir::DType dtype_;
  InputRole& role_;
  std::vector<std::pair<const Value*, double>> open_;
  std::set<const Value*> seen_;
};

bool takes_size(const Node& node, std::size_t place) {
  if (node.is("Loop")) return place == 0;
  if (ops::has(node, ops::kSizedByScales)) return place > 0;
  return ops::has(node, ops::kMayInflate) && ops::has_role(node, place, ops::kCount | ops::kShape);
}

struct Reach {
  std::int64_t stride = 1;
  bool decides_sizes = false;
};

/// Of all that is computed from the input's elements.
Reach reach_of(const Value& input, const ir::Model& model) {
  Reach reach;
  absl::flat_hash_map<const Value*, std::int64_t> strides{{&input, 1}};
  ir::for_each_node(model.main_graph(), [&](const Node& node) {
    std::int64_t stride = 0;
    for (std::size_t place = 0; place < node.inputs.size(); ++place) {
      const auto found = strides.find(node.inputs[place]);
      if (found == strides.end()) continue;
      stride = std::max(stride, found->second);
      reach.decides_sizes |= takes_size(node, place);
    }
    if (stride == 0 || ops::has(node, ops::kReadsShape)) return;
    const ir::Attribute* steps = node.attribute("strides");
    if (steps && !steps->all<std::int64_t>().empty()) {
      constexpr std::int64_t kLargest = 512;
      const std::int64_t step =
          std::clamp<std::int64_t>(std::ranges::max(steps->all<std::int64_t>()), 1, kLargest);
      stride = ops::has(node, ops::kMayInflate) ? stride / step : stride * step;
      stride = std::clamp<std::int64_t>(stride, 1, kLargest);
    }
    reach.stride = std::max(reach.stride, stride);
    for (const Value* output : node.outputs) {
      if (output) strides.emplace(output, stride);
    }
  });
  return reach;
}

InputRole::Kind kind_by_name(const std::string& name, ir::DType dtype) {
  using enum InputRole::Kind;
  if (RE2::PartialMatch(name, "(?i)mask")) return Mask;
  if (!ir::is_integer(dtype)) return Data;
  if (RE2::PartialMatch(name, "(?i)position")) return Positions;
  return RE2::PartialMatch(name, "(?i)length|lens?\\b") ? Lengths : Data;
}

}  // namespace

std::optional<double> scalar_of(const Value& value, const analysis::Facts& facts) {
  const ir::TensorRef constant = facts.of(value).tensor();
  if (!constant || constant->size() != 1 || !ir::Elements::readable(constant->dtype))
    return std::nullopt;
  return ir::to_double(ir::Elements(*constant)[0]);
}

InputRole role_of(const Value& input, const ir::Model& model, const analysis::Facts& facts) {
  const analysis::Fact& fact = facts.of(input);
  InputRole role{.kind = kind_by_name(input.name, fact.type.dtype)};
  const UseFinder uses(input, facts, role);
  for (const auto& [node, place] : input.uses) {
    if (!node->op || !node->is("Concat") || place != 0 || !fact.rank()) continue;
    const std::int64_t axis = node->integer("axis", 0);
    const auto is_result = [&](const ir::Use& use) { return use.node == node->graph->results; };
    if (node->output(0) && std::ranges::any_of(node->output(0)->uses, is_result))
      role.appended_axes.insert(axis < 0 ? axis + *fact.rank() : axis);
  }
  if (role.kind != InputRole::Kind::Data || !role.indexed.empty() || !role.appended_axes.empty())
    return role;

  const Reach reach = reach_of(input, model);
  role.stride = reach.stride;
  constexpr std::int64_t kFewNumbers = 4;
  const std::optional<std::int64_t> count = fact.element_count();
  if (reach.decides_sizes && count && *count <= kFewNumbers && fact.type.dtype != ir::DType::Bool)
    role.kind = InputRole::Kind::SizeFactor;
  return role;
}

}  // namespace regraft::verify
