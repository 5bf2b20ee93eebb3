#include "engine/driver/end_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "engine/edit/ports.h"
#include "engine/edit/rule_builder.h"
#include "graph/ir/interface.h"
#include "matcher/run/machine.h"
#include "matcher/run/match.h"

namespace regraft::engine {
namespace {

/// `replaces input 'image' with 'frame' uint8[N, 8, 8, 3]`; empty if nothing has changed.
std::string describe_change(std::string_view noun, const EndChange& change,
                            analysis::Facts& facts) {
  std::vector<std::string> old_ends, new_ends;
  for (const std::string& name : change.old_names) old_ends.push_back(fmt::format("'{}'", name));
  for (const auto& [value, body] : change.added)
    new_ends.push_back(fmt::format("'{}' {}", value->name, facts.to_string(facts.declared(body))));
  const auto listed = [&](const std::vector<std::string>& ends) {
    return fmt::format("{}{} {}", noun, ends.size() == 1 ? "" : "s", fmt::join(ends, ", "));
  };
  if (new_ends.empty()) return old_ends.empty() ? "" : "removes " + listed(old_ends);
  if (old_ends.empty()) return "adds " + listed(new_ends);
  if (names_of(change.added) == change.old_names) return "redefines " + listed(new_ends);
  return fmt::format("replaces {} with {}", listed(old_ends), fmt::join(new_ends, ", "));
}

}  // namespace

void EndRules::take_turns(const Stage& stage) {
  for (const auto& rule : stage.rules) {
    for (const matcher::Code& program : rule->programs) {
      if (!program.is_at_ends()) continue;
      Turn& turn = turn_of(*rule, program);
      if (turn.has_fired || !rule->opsets.contains(editor_.model().opset(""))) continue;
      const Timings::Lap lap = timings_.time(rule->author);
      editor_.facts().refresh_all();
      editor_.defer_inference([&] { take(turn); });
    }
  }
}

EndRules::Turn& EndRules::turn_of(const Rule& rule, const matcher::Code& program) {
  const auto found = std::ranges::find(turns_, &program, &Turn::program);
  return found == turns_.end() ? turns_.emplace_back(&rule, &program) : *found;
}

/// The roots are those that the model has before the turn, so no result is among them.
void EndRules::take(Turn& turn) {
  const matcher::Code& program = *turn.program;
  analysis::Facts& facts = editor_.facts();
  turn.failure = missing_end(program, facts);
  const ir::Values ends = root_ends(program, editor_.model());
  std::vector<const ir::Node*> nodes;
  editor_.model().for_each_node([&](const ir::Node& node) {
    if (program.has_root(*node.op)) nodes.push_back(&node);
  });

  const bool fires_once = std::ranges::any_of(
      program[program->ends], [](const auto& pattern) { return !pattern.which.empty(); });
  const auto is_done = [&] { return fires_once && turn.has_fired; };
  const auto try_at = [&](const auto& root, const ir::Node* node) {
    matcher::Machine machine(facts);
    find_match(program, root, machine,
               [&](const matcher::Frame& frame) { return fire(turn, node, frame); });
  };
  for (const ir::Value* end : ends) {
    if (!end->graph || is_done()) continue;
    editor_.notify(&Listener::visiting_end, *end, program, editor_);
    try_at(*end, nullptr);
  }
  for (const ir::Node* node : nodes) {
    if (!node->graph || node->is_unused() || is_done()) continue;
    editor_.notify(&Listener::visiting, *node, editor_);
    try_at(*node, node);
  }
  if (is_done()) turn.failure.clear();
}

bool EndRules::fire(Turn& turn, const ir::Node* node, const matcher::Frame& frame) {
  const Rule& rule = *turn.rule;
  EndEdit::Changes changes;
  const EditResult result = editor_.try_change_interface(
      rule.author, node ? *node->graph : editor_.model().main_graph(), node,
      [&](InterfaceEdit& edit) {
        changes = build_rewrite_at_ends(rule, *turn.program, frame, turn.new_inputs, edit);
      });
  if (!result) {
    turn.failure = *result.refusal;
    return false;
  }
  turn.has_fired = true;
  for (const ir::Declaration& input : changes.inputs.added) turn.new_inputs.push_back(input.value);
  announce(rule, changes);
  return true;
}

void EndRules::announce(const Rule& rule, const EndEdit::Changes& changes) {
  const auto& [inputs, outputs] = changes;
  analysis::Facts& facts = editor_.facts();
  std::vector<std::string> clauses{describe_change("input", inputs, facts),
                                   describe_change("output", outputs, facts)};
  std::erase(clauses, "");
  // A firing that leaves the ends as they are is verified like any other.
  if (clauses.empty()) return;

  RequestedChange::Ends ends{.rule = rule.author.id,
                             .changes_inputs = !inputs.old_names.empty() || !inputs.added.empty(),
                             .new_outputs = names_of(outputs.added)};
  for (const ir::Value* output : outputs.old_values) {
    if (output->graph && !analysis::is_model_output(*output))
      ends.former_outputs.push_back(output->name);
  }
  editor_.record_requested_change(std::move(ends));
  editor_.note_interface_change(
      fmt::format("Rule '{}' {}.", rule.author.id, fmt::join(clauses, ", and ")));
  for (const auto& [output, body] : outputs.added) {
    const ir::Type type = facts.declared(body);
    if (type.kind != ir::Type::Kind::Tensor || type.shape) continue;
    editor_.warn(fmt::format(
        "the rank of '{}' is not known, so it is declared without a shape, which runtimes take "
        "and ONNX's checker does not; try --shape or --dim",
        output->name));
  }
}

void EndRules::warn_of_failures() {
  // The summary lists each of the user's rules that never fired. The rules of a built-in file are
  // alternatives, so they get one warning, and only if none has fired or has a failure to tell.
  for (Turn& turn : turns_) {
    const auto speaks_for_it = [&](const Turn& other) {
      return other.rule->id_span.snippet->file->name == turn.rule->id_span.snippet->file->name &&
             (other.has_fired || !other.failure.empty());
    };
    if (turn.rule->author.kind != Author::Kind::BuiltinRule ||
        std::ranges::any_of(turns_, speaks_for_it))
      continue;
    turn.failure = turn.rule->opsets.contains(editor_.model().opset(""))
                       ? "nothing fits it; 'regraft explain' says why"
                       : "it is not for the model's opset; add --opset";
  }
  for (const Turn& turn : turns_) {
    if (turn.failure.empty()) continue;
    editor_.warn(fmt::format("rule '{}' ({}) did not fire{}: {}", turn.rule->author.id,
                             turn.rule->author.source, turn.has_fired ? " at every match" : "",
                             turn.failure));
  }
}

}  // namespace regraft::engine
