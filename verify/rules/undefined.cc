#include "verify/rules/undefined.h"

#include <algorithm>
#include <utility>

#include "graph/facts/facts.h"
#include "matcher/builtins/operands.h"

namespace regraft::verify {
namespace {

std::vector<std::int64_t> integers(const ir::Node& node, std::string_view operand,
                                   analysis::Facts& facts) {
  const matcher::Datum value =
      matcher::read_operand(node, operand, facts).value_or(matcher::None());
  std::vector<std::int64_t> items;
  for (const matcher::Datum& item : value.list() ? *value.list() : matcher::Datum::List())
    items.push_back(item.integer().value_or(0));
  return items;
}

/// An open size is tried at 1.
std::int64_t least(ir::Dim size) { return size.is_constant() ? size.value() : 1; }

bool reflects_too_much(const ir::Node& node, const ir::Shape& shape, analysis::Facts& facts) {
  const ir::Attribute* mode = node.attribute("mode");
  if (!node.is("Pad") || !mode || mode->single<std::string>() != "reflect") return false;
  const std::vector<std::int64_t> pads = integers(node, "pads", facts);
  const std::vector<std::int64_t> axes = integers(node, "axes", facts);
  for (std::size_t i = 0; pads.size() == 2 * axes.size() && i < axes.size(); ++i) {
    const auto [less, more] = std::minmax(pads[i], pads[axes.size() + i]);
    if (more > 0 && std::cmp_less(axes[i], shape.size()) && axes[i] >= 0 &&
        more >= least(shape[axes[i]]) + std::min<std::int64_t>(less, 0))
      return true;
  }
  return false;
}

bool has_oversized_window(const ir::Node& node, const ir::Shape& shape, analysis::Facts& facts) {
  if (!node.attribute("kernel_shape") || !node.op->type.ends_with("Pool")) return false;
  const std::vector<std::int64_t> kernel = integers(node, "kernel_shape", facts);
  const std::vector<std::int64_t> pads = integers(node, "pads", facts);
  const std::size_t count = kernel.size();
  for (std::size_t i = 0; pads.size() == 2 * count && shape.size() == count + 2 && i < count; ++i) {
    if (shape[i + 2].is_constant() && kernel[i] > shape[i + 2].value() + pads[i] + pads[count + i])
      return true;
  }
  return false;
}

bool has_misshapen_bias(const ir::Node& node, const analysis::Facts& facts) {
  if ((!node.is("Conv") && !node.is("ConvTranspose")) || !node.input(2)) return false;
  const std::optional<ir::Shape>& result = facts.of(*node.outputs[0]).type.shape;
  return result && result->size() > 1 &&
         facts.of(*node.input(2)).type.shape != ir::Shape{(*result)[1]};
}

}  // namespace

bool is_undefined(const ir::Model& model) {
  analysis::Facts facts(model, analysis::Basis::Declarations);
  for (const ir::Node& node : model.main_graph()) {
    if (!node.input(0) || !facts.of(*node.input(0)).type.shape) continue;
    const ir::Shape shape = *facts.of(*node.input(0)).type.shape;
    if (reflects_too_much(node, shape, facts) || has_oversized_window(node, shape, facts) ||
        has_misshapen_bias(node, facts))
      return true;
  }
  return false;
}

}  // namespace regraft::verify
