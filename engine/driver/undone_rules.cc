#include "engine/driver/undone_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "engine/edit/editor.h"
#include "engine/load/target.h"
#include "graph/support/text.h"

namespace regraft::engine {

void UndoneRules::stage_begins(const Stage& stage, Editor& /*editor*/) {
  stage_ = &stage;
  for (const auto& rule : stage.rules) {
    if (rule->author.kind == Author::Kind::Rule && !rule->is_at_ends())
      users_rules_[&rule->author] = rule.get();
  }
}

void UndoneRules::fired(const Author& author, const Outcome& outcome, Editor& editor) {
  if (users_rules_.empty()) return;
  follow(outcome);
  ir::Values changed;
  for (const Outcome::Replaced& each : outcome.replaced) changed.push_back(each.replacement);
  for (const ir::Node* node : outcome.touched)
    changed.insert(changed.end(), node->outputs.begin(), node->outputs.end());
  for (const ir::Value* value : changed) {
    const auto found = results_.find(value);
    if (found == results_.end() || !value->graph || !value->producer) continue;
    std::erase_if(found->second, [&](const Result& result) {
      if (result.stage == stage_ || !undoes(outcome, *result.rule, *value, editor)) return false;
      Undoing& undoing = undone_[result.rule->author.id];
      if (undoing.count++ == 0) undoing.stage = stage_->name;
      undoing.rule = result.rule;
      undoing.by.insert(author.id);
      return true;
    });
  }
  if (const auto rule = users_rules_.find(&author); rule != users_rules_.end())
    record(*rule->second, outcome);
}

void UndoneRules::follow(const Outcome& outcome) {
  for (const Outcome::Replaced& each : outcome.replaced) {
    const auto entry = results_.extract(each.old);
    if (!entry) continue;
    std::vector<Result>& results = results_[each.replacement];
    for (const Result& result : entry.mapped()) {
      if (std::ranges::count(results, result.rule, &Result::rule) == 0) results.push_back(result);
    }
  }
}

void UndoneRules::record(const Rule& rule, const Outcome& outcome) {
  undone_.erase(rule.author.id);
  for (const Outcome::Replaced& each : outcome.replaced) {
    // A rule that only removes nodes leaves nothing of its own to undo.
    if (!each.replacement_name.empty()) continue;
    std::vector<Result>& results = results_[each.replacement];
    std::erase_if(results, [&](const Result& earlier) { return earlier.rule == &rule; });
    results.push_back({&rule, stage_});
  }
}

bool UndoneRules::undoes(const Outcome& outcome, const Rule& rule, const ir::Value& value,
                         Editor& editor) {
  // Such a rule may well match its own result. It is undone if its node is merely taken out.
  const auto takes_node_out = [&](const Outcome::Replaced& each) {
    return each.replacement == &value && outcome.added.empty() && each.old->producer &&
           each.old->producer->op != value.producer->op;
  };
  if (rule.author.fires_once && std::ranges::none_of(outcome.replaced, takes_node_out))
    return false;
  return rule.matches(*value.producer, editor.facts());
}

void UndoneRules::warn(Editor& editor) const {
  for (const auto& [id, undoing] : undone_) {
    editor.warn(locate(
        undoing.rule->id_span,
        fmt::format("the later stage '{}' undoes {} of '{}', through '{}'; run the rule after that "
                    "stage, or switch off what undoes it",
                    undoing.stage, counted(undoing.count, "firing"), id,
                    fmt::join(undoing.by, "' and '")),
        Severity::Warning));
  }
}

}  // namespace regraft::engine
