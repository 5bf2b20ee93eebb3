#include "engine/driver/rule_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "engine/edit/rule_builder.h"
#include "matcher/run/match.h"

namespace regraft::engine {

using ir::Node;

RuleRunner::RuleRunner(const Stage& stage, RunState& run)
    : stage_(stage), run_(run), editor_(run.editor) {
  for (const auto& rule : stage.rules) {
    for (const matcher::Code& program : rule->programs)
      reach_ = std::max(reach_, program->depth - 1);
  }
}

void RuleRunner::sweep() {
  if (stage_.rules.empty()) return;
  analysis::Facts& facts = editor_.facts();
  facts.refresh_all();
  if (std::exchange(generation_, editor_.facts_generation()) != generation_) idle_ = {};
  matcher::Machine machine(facts);
  editor_.model().for_each_node([&](const Node& node) {
    if (rules_for(node).has_any) worklist_.push(node, 0);
  });
  while (const std::optional<Worklist::Item> item = worklist_.pop()) {
    const Node& node = *item->node;
    if (facts.refresh(node)) {
      push_users(node, reach_);
    } else if (item->reach > 0) {
      push_users(node, item->reach - 1);
    }
    if (!fire_at(node, machine)) continue;
    for (const Node* touched : run_.touched.nodes) worklist_.push(*touched, reach_);
  }
  work_.questions += machine.counts.questions;
  work_.attempts += machine.counts.attempts;
  work_.steps += machine.budget.spent();
}

RuleRunner::RulesOfOp& RuleRunner::rules_for(const Node& node) {
  const ir::Op& op = *node.op;
  const std::int64_t opset = editor_.model().opset("", node.graph->function);
  const auto [entry, is_new] = by_op_.try_emplace({&op, opset});
  RulesOfOp& found = entry->second;
  if (!is_new) return found;
  for (const auto& rule : stage_.rules) {
    for (const matcher::Code& program : rule->programs) {
      if (!program.has_root(op) || program.is_at_ends()) continue;
      found.has_any = true;
      if (!rule->opsets.contains(opset)) continue;
      found.rules.push_back(rule.get());
      found.programs.push_back(&program);
    }
  }
  found.tree.emplace(found.programs, op);
  return found;
}

void RuleRunner::push_users(const Node& node, int reach) {
  for (const ir::Value* output : node.outputs) {
    if (!output) continue;
    for (const ir::Use& use : output->uses) worklist_.push(*use.node, reach);
  }
}

bool RuleRunner::fire_at(const Node& node, matcher::Machine& machine) {
  RulesOfOp& of_op = rules_for(node);
  if (!of_op.has_any || node.is_unused()) return false;
  if (stage_.is_for && !stage_.is_for(node, editor_)) return false;
  editor_.notify(&Listener::visiting, node, editor_);
  const analysis::Revisions& revisions = machine.facts.revisions;
  if (idle_.contains(node, revisions)) {
    check_others(node, of_op, {});
    return false;
  }
  ++work_.visits;
  machine.begin_visit();
  const std::span<const std::uint32_t> candidates = of_op.tree->candidates(node, machine);
  check_others(node, of_op, candidates);
  bool has_matched = false;
  for (const std::uint32_t index : candidates) {
    const Rule& rule = *of_op.rules[index];
    const matcher::Code& program = *of_op.programs[index];
    const Timings::Lap lap = run_.timings.time(rule.author);
    const auto fire = [&](const matcher::Frame& frame) {
      has_matched = true;
      const auto build = [&](Edit& edit) { build_rewrite(rule, program, frame, edit); };
      return !editor_.apply(rule.author, node, build).refusal;
    };
    if (may_fire(rule, node) && find_match(program, node, machine, fire)) return true;
  }
  // A refusal may have had its reason anywhere.
  if (const auto seen = machine.seen(); seen && !has_matched) idle_.add(node, *seen, revisions);
  return false;
}

bool RuleRunner::may_fire(const Rule& rule, const Node& node) const {
  return !run_.once.includes(rule.author, node) && !run_.termination.has_stopped(rule.author);
}

void RuleRunner::check_others(const Node& node, const RulesOfOp& of_op,
                              std::span<const std::uint32_t> tried) const {
  if (!run_.checks_invariants) return;
  matcher::Machine machine(editor_.facts());
  const auto accept = [](const matcher::Frame& /*frame*/) { return true; };
  for (std::uint32_t i = 0; i < of_op.rules.size(); ++i) {
    if (std::ranges::binary_search(tried, i) || !may_fire(*of_op.rules[i], node) ||
        !find_match(*of_op.programs[i], node, machine, accept))
      continue;
    throw std::logic_error(fmt::format("{} matches at {}, and was not tried",
                                       of_op.rules[i]->author.id, ir::describe(node)));
  }
}

}  // namespace regraft::engine
