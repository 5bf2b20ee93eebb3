// Runs the lines of rewrites and of functions, and asks the builder for nodes.

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "graph/support/text.h"
#include "matcher/run/builder.h"
#include "matcher/run/evaluate.h"

namespace regraft::matcher {
namespace {

using code::kNoSlot;

/// Of all the loops of one rewrite together.
constexpr std::size_t kMostRounds = 2048;
constexpr std::size_t kStepsOfNode = 100;

/// A value that a target takes.
struct Output {
  bool is_present = true;
  const ir::Value* replaces = nullptr;
};
using Outputs = absl::InlinedVector<Output, 2>;

Outputs outputs_of(const code::Line::Target& target, const Machine& machine) {
  if (target.replaces == kNoSlot) return {Output()};
  const View matched = machine.or_none(target.replaces);
  Outputs outputs;
  for (const View each :
       matched.is_list() || target.is_list ? matched.items() : std::span(&matched, 1))
    outputs.push_back({.is_present = each.value() != nullptr, .replaces = each.value()});
  return outputs;
}

}  // namespace

void Interpreter::run(Range<code::Line> lines) {
  for (const code::Line& line : code_[lines]) {
    switch (line.kind) {
      case LineKind::Plain: assign(line); break;
      case LineKind::For: repeat(line); break;
      case LineKind::While: repeat_while(line); break;
      case LineKind::Assert: check_assertion(line); break;
    }
  }
}

void Interpreter::give_up(const code::Line& line, std::string reason) {
  if (builder_) builder_->refuse(std::move(reason));
  for (const Slot slot : code_[line.carried]) machine_.assign(slot, Unknown());
  for (const code::Line::Target& target : code_[line.targets]) {
    if (target.slot != kNoSlot) machine_.assign(target.slot, Unknown());
  }
}

bool Interpreter::may_iterate(const code::Line& loop, std::size_t count) {
  rounds_ += count;
  if (rounds_ <= kMostRounds) return true;
  give_up(loop, fmt::format("its loops would take more than {} rounds", kMostRounds));
  return false;
}

void Interpreter::repeat(const code::Line& loop) {
  const View items = evaluate(loop.value);
  const auto written = [&] { return std::string(code_.span(loop.value.place).text()); };
  if (!items.is_list()) return give_up(loop, fmt::format("{} is not known", written()));
  if (!may_iterate(loop, items.items().size())) return;
  const std::size_t count = loop.targets.size;
  for (const View item : items.items()) {
    if (count > 1 && item.items().size() != count)
      return give_up(loop, fmt::format("an item of {} is not a list of {}", written(), count));
    for (std::size_t i = 0; i < count; ++i)
      machine_.assign(code_[loop.targets][i].slot, count > 1 ? item.items()[i] : item);
    run(loop.body);
  }
}

void Interpreter::repeat_while(const code::Line& loop) {
  while (true) {
    const Truth goes_on = evaluate(loop.value).truth();
    if (!goes_on)
      return give_up(loop, fmt::format("{} is not known", code_.span(loop.value.place).text()));
    if (!*goes_on || !may_iterate(loop, 1)) return;
    run(loop.body);
  }
}

void Interpreter::check_assertion(const code::Line& line) {
  const Truth holds = evaluate(line.value).truth();
  if (holds == true) return;
  const std::string reason =
      fmt::format("{} is {}", code_.span(line.value.place).text(), holds ? "false" : "not known");
  if (holds && builder_) builder_->contradict(reason);
  give_up(line, reason);
}

View Interpreter::call_subgraph(const code::Expr& call) {
  const ir::Graph* subgraph = to_datum(machine_.or_none(call.index)).subgraph();
  const std::size_t base = machine_.stack.size();
  if (!subgraph || !spread_operands(call, base)) {
    builder_->refuse(fmt::format("{} {}", code_.span(call.place).text(),
                                 subgraph ? "is not known" : "calls no subgraph"));
  }
  std::vector<Datum> inputs;
  std::ranges::transform(std::span(machine_.stack).subspan(base), std::back_inserter(inputs),
                         to_datum);
  machine_.stack.resize(base);
  machine_.spend(kStepsOfNode, call.place);
  return machine_.arena.list_of(builder_->call(*subgraph, inputs));
}

/// `*parts = Split(x, split=sizes)`
View Interpreter::split_into_list(const code::Expr& call) {
  NodeRequest request = this->request(call);
  const auto sizes =
      std::ranges::find(request.keywords, "split", &std::pair<std::string, Datum>::first);
  if (sizes == request.keywords.end() || !sizes->second.list() || sizes->second.list()->empty())
    builder_->refuse("no list in 'split' says how many outputs the new Split has");
  request.outputs.assign(sizes->second.list()->size(), true);
  return machine_.arena.list_of(builder_->build(request));
}

void Interpreter::assign(const code::Line& line) {
  const std::span<const code::Line::Target> targets = code_[line.targets];
  if (targets.size() == 1 && targets[0].is_list && targets[0].replaces == kNoSlot) {
    const View parts = split_into_list(line.value);
    if (targets[0].slot != kNoSlot) machine_.assign(targets[0].slot, parts);
    return;
  }
  Outputs outputs;
  for (const code::Line::Target& target : targets)
    std::ranges::copy(outputs_of(target, machine_), std::back_inserter(outputs));

  absl::InlinedVector<View, 2> results;
  if (line.value.kind == code::Expr::Kind::Op) {
    // A line that defines only what the match does not have makes no node.
    results.resize(outputs.size(), None());
    if (std::ranges::any_of(outputs, &Output::is_present)) {
      NodeRequest request = this->request(line.value);
      request.outputs.clear();
      for (const Output& output : outputs) request.outputs.push_back(output.is_present);
      if (outputs[0].replaces) request.wanted = machine_.facts.of(*outputs[0].replaces).type.dtype;
      std::ranges::copy(builder_->build(request), results.begin());
    }
  } else if (const View value = evaluate(line.value); targets.size() == 1 && !targets[0].is_list) {
    results = {value};
  } else if (value.is_list() && value.items().size() == outputs.size()) {
    results.assign(value.items().begin(), value.items().end());
  } else {
    return give_up(line, fmt::format("{} is not a list of {}", code_.span(line.value.place).text(),
                                     counted(outputs.size(), "item")));
  }

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].replaces)
      results[i] = &builder_->replace(*outputs[i].replaces, to_datum(results[i]));
  }
  View::List left = results;
  for (const code::Line::Target& target : targets) {
    const View::List taken = left.first(outputs_of(target, machine_).size());
    left = left.subspan(taken.size());
    if (target.slot != kNoSlot)
      machine_.assign(target.slot, target.is_list ? machine_.arena.list_of(taken) : taken[0]);
  }
}

View Interpreter::build(const code::Expr& expr, std::string type, std::span<const View> inputs) {
  if (!builder_ || type.empty()) return Unknown();
  machine_.spend(kStepsOfNode, expr.place);
  NodeRequest request{.op = {"", std::move(type)}};
  std::ranges::transform(inputs, std::back_inserter(request.inputs), to_datum);
  return builder_->build(request).front();
}

NodeRequest Interpreter::request(const code::Expr& call) {
  using Argument = code::Expr::Kind;
  NodeRequest request{.op = code_.name_of(code_.detail<code::OpName>(call))};
  if (call.index != kNoSlot) {
    const ir::Op* matched = machine_[call.index].op();
    if (!matched) builder_->refuse(fmt::format("no node of class {} was matched", request.op.type));
    request.op = {matched->domain, matched->type};
  }
  const std::size_t base = machine_.stack.size();
  for (const code::Expr& argument : code_[call.operands]) {
    bool is_known = true;
    if (argument.kind == Argument::Keyword) {
      request.keywords.emplace_back(code_[code_.detail<Text>(argument)],
                                    to_datum(read(code_.operand(argument, 0))));
    } else if (argument.kind == Argument::DoubleStar) {
      const Datum rest = to_datum(operand(argument, 0));
      if (rest.get<Rest>()) request.rests.push_back(*rest.get<Rest>());
      is_known = rest.get<Rest>() || rest.is_none();
    } else {
      is_known = spread(argument, base);
    }
    if (!is_known)
      builder_->refuse(fmt::format("{} is not known", code_.span(argument.place).text()));
  }
  const View::List inputs = std::span(machine_.stack).subspan(base);
  std::size_t steps = kStepsOfNode;
  for (const View input : inputs) steps += steps_to_read(input);
  machine_.spend(steps, call.place);
  std::ranges::transform(inputs, std::back_inserter(request.inputs), to_datum);
  machine_.stack.resize(base);
  return request;
}

std::vector<Datum> run_body(const Code& code, const Frame& frame, analysis::Facts& facts,
                            Builder* builder) {
  Machine machine(facts, code, frame);
  const Budget::Limited limited(machine.budget, kEvaluating);
  Interpreter(machine, builder).run(code->rewrite);
  std::vector<Datum> results;
  for (const Slot slot : code[code->redefined]) results.push_back(to_datum(machine.or_none(slot)));
  return results;
}

void run_rewrite(const Code& code, const Frame& frame, analysis::Facts& facts, Builder& builder) {
  Machine machine(facts, code, frame);
  const Budget::Limited limited(machine.budget, kEvaluating);
  Interpreter(machine, &builder).run(code->rewrite);
}

}  // namespace regraft::matcher
