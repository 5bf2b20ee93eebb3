// Runs the lines of a rewrite.

#include <fmt/format.h>

#include "matcher/builder.h"
#include "matcher/evaluate.h"
#include "support/text.h"

namespace regraft::matcher {
namespace {

using List = Datum::List;

/// A value that a target takes.
struct Output {
  bool is_present = true;
  const ir::Value* replaces = nullptr;
};

std::vector<Output> outputs_of(const Assignment::Target& target, const Frame& frame) {
  if (!target.replaces) return {{}};
  const Datum matched = frame[*target.replaces].value_or(None());
  std::vector<Output> outputs;
  for (const Datum& each :
       matched.list() ? *matched.list() : List(target.is_list ? 0 : 1, matched)) {
    outputs.push_back({.is_present = each.value() != nullptr, .replaces = each.value()});
  }
  return outputs;
}

/// `*parts = Split(x, split=sizes)`
List split_into_list(const Expr& call, Interpreter& interpreter, Builder& builder) {
  NodeRequest request = interpreter.request(call);
  const auto sizes =
      std::ranges::find(request.keywords, "split", &std::pair<std::string, Datum>::first);
  if (sizes == request.keywords.end() || !sizes->second.list() || sizes->second.list()->empty())
    builder.refuse("no list in 'split' says how many outputs the new Split has");
  request.outputs.assign(sizes->second.list()->size(), true);
  const ir::Values parts = builder.build(request);
  return {parts.begin(), parts.end()};
}

void assign(const Assignment& line, Frame& frame, Interpreter& interpreter, Builder& builder,
            const analysis::Facts& facts) {
  if (const Assignment::Target& first = line.targets[0]; first.is_list && !first.replaces) {
    List parts = split_into_list(line.value, interpreter, builder);
    if (first.slot) frame[*first.slot] = std::move(parts);
    return;
  }
  std::vector<Output> outputs;
  for (const Assignment::Target& target : line.targets)
    std::ranges::copy(outputs_of(target, frame), std::back_inserter(outputs));

  List results;
  if (line.value.is_op_call()) {
    // A line that defines only what the match does not have makes no node.
    results.resize(outputs.size(), None());
    if (std::ranges::any_of(outputs, &Output::is_present)) {
      NodeRequest request = interpreter.request(line.value);
      request.outputs.clear();
      for (const Output& output : outputs) request.outputs.push_back(output.is_present);
      if (outputs[0].replaces) request.wanted = facts.of(*outputs[0].replaces).type.dtype;
      std::ranges::copy(builder.build(request), results.begin());
    }
  } else if (const Datum value = interpreter.evaluate(line.value);
             line.targets.size() == 1 && !line.targets[0].is_list) {
    results = {value};
  } else if (value.list() && value.list()->size() == outputs.size()) {
    results = *value.list();
  } else {
    builder.refuse(fmt::format("{} is not a list of {}", line.value.span.text(),
                               counted(outputs.size(), "item")));
  }

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].replaces) results[i] = &builder.replace(*outputs[i].replaces, results[i]);
  }
  auto next = results.begin();
  for (const Assignment::Target& target : line.targets) {
    const auto end = next + std::ssize(outputs_of(target, frame));
    if (target.slot) frame[*target.slot] = target.is_list ? List(next, end) : *next;
    next = end;
  }
}

}  // namespace

void run_rewrite(const Program& program, Frame frame, analysis::Facts& facts, Builder& builder) {
  Interpreter interpreter(frame, facts, &builder);
  for (const Assignment& line : program.rewrite) assign(line, frame, interpreter, builder, facts);
}

}  // namespace regraft::matcher
