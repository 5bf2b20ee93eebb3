// Matches `input(...)` and `output(...)`.

#include <algorithm>

#include "matcher/run/evaluate.h"
#include "matcher/run/matcher.h"

namespace regraft::matcher {
namespace {

/// Those that the pattern names: one, none, or all for `_`.
ir::Values ends_named_by(const code::EndPattern& pattern, Machine& machine) {
  const ir::Model& model = machine.facts.model();
  if (pattern.which.empty()) return ends_of(pattern.end, model);
  const Machine::Checkpoint checkpoint(machine);
  const View which = Interpreter(machine).evaluate(machine.code()[pattern.which][0]);
  const ir::Value* end = find_end(pattern.end, which, model);
  return end ? ir::Values{end} : ir::Values();
}

/// Adds those that it does not have yet, with those that have a default.
void add_ends(End end, const ir::Model& model, ir::Values& ends) {
  const auto add = [&](const ir::Value* value) {
    if (value->graph && std::ranges::count(ends, value) == 0) ends.push_back(value);
  };
  const ir::Graph& graph = model.main_graph();
  if (end == End::Input) std::ranges::for_each(graph.inputs, add, &ir::Declaration::value);
  if (end == End::Output) std::ranges::for_each(graph.results->inputs, add);
}

}  // namespace

bool Matcher::run(const ir::Value& end, Accept accept) {
  return match_block(code_->block, &end, [&] { return conclude(accept); });
}

bool Matcher::match_end(const Pattern& pattern, View subject, Then then) {
  const auto& detail = code_.detail<code::EndPattern>(pattern);
  machine_.see_all();
  if (std::ranges::count(ends_named_by(detail, machine_), subject.value()) == 0) return false;
  return bind(detail.slot, subject, [&] {
    return pattern.parts.empty() ? then() : match(code_[pattern.parts][0], subject, then);
  });
}

bool Matcher::find_among_ends(const code::Search& line, Then then) {
  ir::Values ends;
  for (const End end : {End::Input, End::Output}) add_ends(end, facts_.model(), ends);
  return std::ranges::any_of(ends,
                             [&](const ir::Value* end) { return match(line.pattern, end, then); });
}

ir::Values root_ends(const Code& code, const ir::Model& model) {
  ir::Values ends;
  for (const code::OpName& root : code[code->root_ops]) {
    const std::optional<End> end = root.domain.empty() ? end_named(code[root.type]) : std::nullopt;
    if (end) add_ends(*end, model, ends);
  }
  return ends;
}

std::string missing_end(const Code& code, analysis::Facts& facts) {
  Machine machine(facts);
  machine.load(code);
  for (const code::EndPattern& pattern : code[code->ends]) {
    if (pattern.which.empty()) continue;
    const View which = Interpreter(machine).evaluate(code[pattern.which][0]);
    if (!find_end(pattern.end, which, facts.model()))
      return no_such_end(pattern.end, which, facts.model());
  }
  return {};
}

}  // namespace regraft::matcher
