#include "graph/ops/conversion.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/ops/casts.h"

namespace regraft::ops {
namespace {

bool is_crossed(const OpsetChange& change, const NodeFacts& n, std::int64_t opset) {
  return (n.node.op->opset >= change.opset) != (opset >= change.opset) &&
         (!change.concerns || change.concerns(n));
}

void convert_across(Conversion& c, bool limits) {
  for (const OpsetChange& change : info_of(*c.node.op).changes) {
    if ((change.kind == OpsetChange::Kind::Limit) == limits && is_crossed(change, c, c.opset))
      change.convert(c);
  }
}

}  // namespace

const Fact& Conversion::required(std::size_t index) {
  static const Fact nothing;
  if (input(index)) return *input(index);
  if (refusal.empty()) refusal = fmt::format("its input {} is missing", index);
  return nothing;
}

void Conversion::require(bool holds, std::string_view what) {
  if (!holds && refusal.empty()) refusal = fmt::format("opset {} has no {}", opset, what);
}

void Conversion::set(std::string name, Datum value) {
  std::erase_if(keywords, [&](const auto& keyword) { return keyword.first == name; });
  keywords.emplace_back(std::move(name), std::move(value));
}

void check_limits(Conversion& c) {
  for (const auto& [attribute, value, first, last] : info_of(*c.node.op).modes) {
    if (c.node.text(attribute) == value)
      c.require(first <= c.opset && c.opset <= last, fmt::format("{} '{}'", attribute, value));
  }
  convert_across(c, /*limits=*/true);
}

void apply_changes(Conversion& c) { convert_across(c, /*limits=*/false); }

bool crosses(const NodeFacts& n, std::int64_t opset, OpsetChange::Kind kind) {
  return std::ranges::any_of(info_of(*n.node.op).changes, [&](const OpsetChange& change) {
    return change.kind == kind && is_crossed(change, n, opset);
  });
}

void require_float32_operands(Conversion& c) {
  for (const auto& [name, value] : c.keywords) {
    const Real* real = value.get<Real>();
    if (!real || !std::isfinite(real->value) || c.goes_up()) continue;
    c.require(analysis::holds_exactly(ir::DType::Float32, real->value),
              fmt::format("'{}' that is not a float32", name));
  }
}

}  // namespace regraft::ops
