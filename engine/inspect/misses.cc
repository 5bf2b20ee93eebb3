#include "engine/inspect/misses.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "matcher/explain/describe.h"
#include "matcher/run/node_parts.h"

namespace regraft::engine {

Root as_root(const ir::Node& node) {
  const ir::Value* output = matcher::first_output(node);
  return {node.op->full_name(), node.name, output ? output->name : "", ir::scope_name(*node.graph)};
}

bool has_root_op(const matcher::Program& program, const ir::Node& node) {
  return std::ranges::any_of(program.root_ops, [&](const matcher::OpName& op) {
    return op.type == node.op->type && op.domain == node.op->domain;
  });
}

bool has_root_op(const Rule& rule, const ir::Node& node) {
  return std::ranges::any_of(
      rule.programs, [&](const auto& program) { return has_root_op(program.pattern(), node); });
}

std::vector<std::string> root_op_names(std::span<const matcher::LazyProgram> programs) {
  std::set<matcher::OpName> ops;
  for (const matcher::LazyProgram& program : programs)
    ops.insert(program.pattern().root_ops.begin(), program.pattern().root_ops.end());
  std::vector<std::string> names;
  for (const matcher::OpName& op : ops)
    names.push_back(ir::Op{.domain = op.domain, .type = op.type}.full_name());
  return names;
}

Misses group_misses(std::vector<RankedMiss> misses) {
  std::ranges::stable_sort(misses, std::greater(), &RankedMiss::progress);
  Misses groups;
  std::map<std::string, std::size_t> group_of;
  for (auto& [root, progress, finding] : misses) {
    Miss miss{std::move(root),
              {},
              std::move(finding.reason),
              std::move(finding.details),
              std::move(finding.advice)};
    std::string likeness = finding.topic;
    for (const matcher::Span& span : finding.path) {
      const Diagnostic place = locate(span, {});
      miss.path.push_back({fmt::format("{}:{}", place.file, place.line), one_line(span)});
      likeness += fmt::format("\n{}:{} {}", miss.path.back().source, place.column, span.text());
    }
    const auto [group, is_new] = group_of.emplace(std::move(likeness), groups.size());
    if (is_new) groups.emplace_back();
    groups[group->second].push_back(std::move(miss));
  }
  return groups;
}

}  // namespace regraft::engine
