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

Root as_root(const ir::Value& end) {
  return {std::string(to_string(end.is_input ? matcher::End::Input : matcher::End::Output)), "",
          end.name, ir::scope_name(*end.graph)};
}

bool has_root_op(const Rule& rule, const ir::Node& node) {
  return std::ranges::any_of(
      rule.programs, [&](const matcher::Code& program) { return program.has_root(*node.op); });
}

std::vector<std::string> root_op_names(std::span<const matcher::Code> programs) {
  std::set<matcher::OpName> ops;
  for (const matcher::Code& program : programs) {
    for (const matcher::code::OpName& op : program[program->root_ops])
      ops.insert(program.name_of(op));
  }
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
