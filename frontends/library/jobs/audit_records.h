// The results of `audit`, `replay` and `diff`, declared as those of `records.h` are.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontends/library/jobs/records.h"
#include "regraft/audit_query.h"
#include "regraft/diff.h"

namespace regraft::frontend {

/// An object of an audit, as the file has it.
struct Verbatim {
  std::string json;
};

/// Absent unless a query has asked for them.
std::optional<std::vector<Verbatim>> entries_if(bool is_asked, const auto& attempts) {
  if (!is_asked) return std::nullopt;
  std::vector<Verbatim> entries;
  for (const AuditExcerpt::Attempt& attempt : attempts) entries.push_back({attempt.json});
  return entries;
}

void list_fields(auto& record, const AuditExcerpt::Node& node) {
  record.is("AuditNode", "A node of a run. Its `id` is unique within the run.");
  record.field("id", node.id);
  record.field("op", node.op);
  record.field("name", node.name);
}

void list_fields(auto& record, const AuditExcerpt::Tally& tally) {
  record.is("RuleTally", "A rule's firings and refusals, and the nodes that it removed and added.");
  record.field("fired", tally.fired);
  record.field("refused", tally.refused);
  record.field("removed", tally.removed);
  record.field("added", tally.added);
  record.field("source", tally.source);
}

void list_fields(auto& record, const AuditExcerpt::History& history) {
  record.is("History", "The nodes of the input that a node came from, and those that it became.");
  record.field("node", history.node);
  record.field("in_input", history.in_input);
  record.field("in_output", history.in_output);
  record.field("steps", history.steps);
  record.field("origins", history.origins);
  record.field("heirs", history.heirs);
  record.field("heir_initializers", history.heir_initializers);
}

void list_fields(auto& record, const AuditExcerpt& excerpt) {
  record.is("AuditExcerpt", "The part of an audit that was asked for. It is true if there is one.");
  std::vector<std::pair<std::string, AuditExcerpt::Tally>> by_rule;
  for (const AuditExcerpt::Tally& tally : excerpt.summary) by_rule.emplace_back(tally.rule, tally);
  const auto& [rule, node] = excerpt.query;
  record.field("target", excerpt.target);
  record.field("nodes", Summary::Change{excerpt.nodes_before, excerpt.nodes_after});
  record.field("summary", by_rule);
  record.field("run", Verbatim{excerpt.run});
  record.if_present("histories", node ? std::optional(excerpt.histories) : std::nullopt);
  record.if_present("firings", entries_if(rule || node, excerpt.firings));
  record.if_present("refusals", entries_if(rule || node, excerpt.refusals));
  record.if_present("miss", excerpt.miss);
  record.is_true_if("self.miss is None");
}

void list_fields(auto& record, const Replayed& replayed) {
  record.is("ReplayResult", "What was not as recorded. It is true if the result is the same.");
  record.field("same", replayed.differences.empty());
  record.field("output", unless_empty(replayed.output.string()));
  record.field("data_file", unless_empty(replayed.data_file.string()));
  record.field("differences", replayed.differences);
  record.field("notes", replayed.notes);
  record.is_true_if("self.same");
}

void list_fields(auto& record, const Diff::Node& node) {
  record.is("DiffNode",
            "A node that only one of two models has, with its operands and attributes.");
  record.extends(node.root);
  record.field("text", node.text);
}

void list_fields(auto& record, const Diff::Rule& rule) {
  record.is("RuleDiff",
            "A rule in two audits. If its counts are equal, it fired with other nodes.");
  record.field("fired", Summary::Change{rule.first.fired, rule.second.fired});
  record.field("refused", Summary::Change{rule.first.refused, rule.second.refused});
}

void list_fields(auto& record, const Diff& diff) {
  record.is("Diff", "How two models or two audits differ. It is true if they are the same.");
  record.field("same", diff.is_empty());
  record.field("differences", diff.differences);
  record.field("removed", diff.removed);
  record.field("added", diff.added);
  record.field("rules", diff.rules);
  record.is_true_if("self.same");
}

}  // namespace regraft::frontend
