#include "matcher/run/questions.h"

#include <algorithm>

#include "matcher/run/evaluate.h"
#include "matcher/run/node_parts.h"

namespace regraft::matcher {
namespace {

using Asking = code::Question::Kind;

constexpr StepLimit kAsking{10'000, "run early"};

const ir::Node* maker_of(View view) { return view.value() ? view.value()->producer : nullptr; }

View value_at(Ref<code::Position> position, const ir::Node& root, Machine& machine) {
  if (!position) return first_output(root);
  const auto& [parent, input, keyword] = machine.code()[position];
  const ir::Node* node = parent ? maker_of(value_at(parent, root, machine)) : &root;
  if (!node) return Unknown();
  if (!keyword.empty())
    return machine.read_operand(*node, machine.code()[keyword]).value_or(View());
  machine.see(node->input(input));
  return node->input(input);
}

std::optional<Key> has_input(const ir::Node& node, std::span<const Key> ops) {
  // Each reader of a wide node would go through all its inputs.
  constexpr std::size_t kMostInputs = 16;
  if (node.inputs.size() > kMostInputs) return std::nullopt;
  return std::ranges::any_of(node.inputs, [&](const ir::Value* input) {
    return input && input->producer &&
           std::ranges::binary_search(ops, key_of(*input->producer->op));
  });
}

/// A tensor fits a number if all its elements are that, so its first tells which number it may be.
std::optional<Key> key_of_literal(View view, const analysis::Facts& facts) {
  if (!view.is_tensor()) return key_of(view);
  const FactOf fact(view, facts);
  if (fact->contents && !fact->contents->empty() && fact->contents->front().is_constant())
    return key_of(fact->contents->front());
  const ir::Tensor* tensor = fact->constant.get();
  if (!tensor || tensor->size() == 0) return 0;
  if (tensor->size() > analysis::kMostTrackedElements || !ir::Elements::readable(tensor->dtype))
    return std::nullopt;
  return key_of(Real{ir::to_double(ir::Elements(*tensor)[0])});
}

std::optional<Key> run_early(const code::Question& question, const ir::Node& root,
                             Machine& machine) {
  const Code& code = machine.code();
  const Machine::Checkpoint checkpoint(machine);
  const Budget::Limited limited(machine.budget, kAsking);
  for (const auto& [slot, position] : code[question.bindings])
    machine.bind(slot, value_at(position, root, machine));
  try {
    const View value = Interpreter(machine).evaluate(code[question.expr][0]);
    return question.kind == Asking::Holds ? value.truth() == true : key_of(value);
  } catch (const PastLimit&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Key> ask(const Code& code, const code::Question& question, const ir::Node& root,
                       Machine& machine) {
  ++machine.counts.questions;
  machine.load(code);
  if (!question.expr.empty()) return run_early(question, root, machine);
  const View value = value_at(question.position, root, machine);
  if (question.kind == Asking::Literal) return key_of_literal(value, machine.facts);
  const ir::Node* node = maker_of(value);
  if (!node) return 0;
  return question.kind == Asking::Op ? key_of(*node->op) : has_input(*node, code[question.ops]);
}

}  // namespace regraft::matcher
