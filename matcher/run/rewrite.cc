// Runs the lines of rewrites and of functions.

#include <fmt/format.h>

#include "graph/support/text.h"
#include "matcher/run/builder.h"
#include "matcher/run/evaluate.h"

namespace regraft::matcher {
namespace {

using List = Datum::List;

/// Of all the loops of one rewrite together.
constexpr std::size_t kMostRounds = 2048;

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

}  // namespace

void Interpreter::run(std::span<const Assignment> lines) {
  for (const Assignment& line : lines) line.body.empty() ? assign(line) : repeat(line);
}

void Interpreter::give_up(const Assignment& line, std::string reason) {
  if (builder_) builder_->refuse(std::move(reason));
  for (const Slot slot : line.carried) frame_[slot] = Unknown();
  for (const Assignment::Target& target : line.targets) {
    if (target.slot) frame_[*target.slot] = Unknown();
  }
}

void Interpreter::repeat(const Assignment& loop) {
  const Datum items = evaluate(loop.value);
  const std::string_view written = loop.value.span.text();
  if (!items.list()) return give_up(loop, fmt::format("{} is not known", written));
  rounds_ += items.list()->size();
  if (rounds_ > kMostRounds)
    return give_up(loop, fmt::format("its loops would take more than {} rounds", kMostRounds));
  const std::size_t count = loop.targets.size();
  for (const Datum& item : *items.list()) {
    if (count > 1 && (!item.list() || item.list()->size() != count))
      return give_up(loop, fmt::format("an item of {} is not a list of {}", written, count));
    for (std::size_t i = 0; i < count; ++i)
      frame_[*loop.targets[i].slot] = count > 1 ? (*item.list())[i] : item;
    run(loop.body);
  }
}

/// `*parts = Split(x, split=sizes)`
List Interpreter::split_into_list(const Expr& call) {
  NodeRequest request = this->request(call);
  const auto sizes =
      std::ranges::find(request.keywords, "split", &std::pair<std::string, Datum>::first);
  if (sizes == request.keywords.end() || !sizes->second.list() || sizes->second.list()->empty())
    builder_->refuse("no list in 'split' says how many outputs the new Split has");
  request.outputs.assign(sizes->second.list()->size(), true);
  const ir::Values parts = builder_->build(request);
  return {parts.begin(), parts.end()};
}

void Interpreter::assign(const Assignment& line) {
  if (const Assignment::Target& first = line.targets[0]; first.is_list && !first.replaces) {
    List parts = split_into_list(line.value);
    if (first.slot) frame_[*first.slot] = std::move(parts);
    return;
  }
  std::vector<Output> outputs;
  for (const Assignment::Target& target : line.targets)
    std::ranges::copy(outputs_of(target, frame_), std::back_inserter(outputs));

  List results;
  if (line.value.is_op_call()) {
    // A line that defines only what the match does not have makes no node.
    results.resize(outputs.size(), None());
    if (std::ranges::any_of(outputs, &Output::is_present)) {
      NodeRequest request = this->request(line.value);
      request.outputs.clear();
      for (const Output& output : outputs) request.outputs.push_back(output.is_present);
      if (outputs[0].replaces) request.wanted = facts_.of(*outputs[0].replaces).type.dtype;
      std::ranges::copy(builder_->build(request), results.begin());
    }
  } else if (const Datum value = evaluate(line.value);
             line.targets.size() == 1 && !line.targets[0].is_list) {
    results = {value};
  } else if (value.list() && value.list()->size() == outputs.size()) {
    results = *value.list();
  } else {
    return give_up(line, fmt::format("{} is not a list of {}", line.value.span.text(),
                                     counted(outputs.size(), "item")));
  }

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].replaces) results[i] = &builder_->replace(*outputs[i].replaces, results[i]);
  }
  auto next = results.begin();
  for (const Assignment::Target& target : line.targets) {
    const auto end = next + std::ssize(outputs_of(target, frame_));
    if (target.slot) frame_[*target.slot] = target.is_list ? List(next, end) : *next;
    next = end;
  }
}

void run_rewrite(const Program& program, Frame frame, analysis::Facts& facts, Builder& builder) {
  Interpreter(frame, facts, &builder).run(program.rewrite);
}

}  // namespace regraft::matcher
