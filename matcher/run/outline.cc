#include "matcher/run/outline.h"

#include <algorithm>
#include <iterator>

namespace regraft::matcher {

Outline::Outline(const Program& program) {
  std::set<Slot> seen;
  *this = of(program.block.root, seen);
}

Outline Outline::of(const Pattern& pattern, std::set<Slot>& seen) {
  if (pattern.may_be_absent || pattern.is_run) return {};
  if (const auto* node = std::get_if<NodePattern>(&pattern.form)) return of(*node, seen);
  if (const auto* expansion = std::get_if<Expansion>(&pattern.form))
    return of(expansion->body->root, seen);
  if (const auto* name = std::get_if<Binding>(&pattern.form)) {
    const bool is_first = seen.insert(name->slot).second;
    return is_first && name->definition ? of(*name->definition, seen) : Outline();
  }
  const auto* alternatives = std::get_if<Alternatives>(&pattern.form);
  if (!alternatives) return {};
  Outline outline = of(alternatives->options.front(), seen);
  for (const Pattern& option : std::span(alternatives->options).subspan(1))
    outline = either(std::move(outline), of(option, seen));
  return outline;
}

Outline Outline::of(const NodePattern& pattern, std::set<Slot>& seen) {
  // An initializer will do for a Constant.
  if (pattern.ops.front() == OpName{"", "Constant"}) return {};
  std::vector<Outline> operands;
  for (const Pattern& input : pattern.inputs) operands.push_back(of(input, seen));
  Outline stand_in = pattern.may_be_missing ? operands.front() : Outline();
  std::erase_if(operands, [](const Outline& each) { return each.admits_anything(); });
  // A chain of nodes that may be missing would otherwise double in size with each.
  if (pattern.may_be_missing) operands.clear();
  Outline outline;
  outline.options_.push_back({pattern.ops, std::move(operands)});
  return pattern.may_be_missing ? either(std::move(outline), std::move(stand_in)) : outline;
}

Outline Outline::either(Outline a, Outline b) {
  if (a.admits_anything() || b.admits_anything()) return {};
  std::ranges::move(b.options_, std::back_inserter(a.options_));
  return a;
}

bool Outline::admits(const ir::Node& root) const {
  // Trying every operand on every input of wider nodes could take longer than matching does.
  constexpr std::size_t kMostInputs = 8;
  const auto is_there = [&](const Outline& operand) {
    return std::ranges::any_of(root.inputs, [&](const ir::Value* input) {
      return input && input->producer && operand.admits(*input->producer);
    });
  };
  return admits_anything() || std::ranges::any_of(options_, [&](const Option& option) {
           return std::ranges::count(option.ops, root.op->type, &OpName::type) > 0 &&
                  (root.inputs.size() > kMostInputs ||
                   std::ranges::all_of(option.operands, is_there));
         });
}

}  // namespace regraft::matcher
