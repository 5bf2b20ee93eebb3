#include "matcher/run/machine.h"

#include <algorithm>

#include "graph/ops/operands.h"

namespace regraft::matcher {

Machine::Machine(analysis::Facts& facts, const Code& code, const Frame& frame) : facts(facts) {
  load(code);
  for (Slot slot = 0; slot < frame.size(); ++slot) {
    if (frame[slot]) bind(slot, arena.view_of(*frame[slot]));
  }
}

Frame Machine::frame() const {
  Frame frame(code()->slot_count);
  for (const auto& [slot, earlier] : trail_) {
    if (slots_[slot].is_bound() && !frame[slot]) frame[slot] = to_datum(slots_[slot]);
  }
  return frame;
}

View Machine::literal(const code::Expr& expr) {
  if (expr.kind == code::Expr::Kind::Scalar) return code().detail<View>(expr);
  if (expr.kind == code::Expr::Kind::String) return View(code()[code().detail<Text>(expr)]);
  const std::span<View> items = arena.allocate(expr.operands.size);
  std::ranges::transform(code()[expr.operands], items.begin(),
                         [&](const code::Expr& item) { return literal(item); });
  return View(items);
}

std::optional<View> Machine::read_operand(const ir::Node& node, std::string_view keyword) {
  const auto [entry, is_new] = operands_.try_emplace({&node, keyword});
  if (!is_new) return entry->second;
  const std::optional<Datum> operand = ops::read_operand(node, keyword, facts);
  if (operand) entry->second = operand_arena_.view_of(*operand);
  return entry->second;
}

void Machine::begin_visit() {
  seen_.clear();
  if (operands_.empty()) return;
  operands_.clear();
  operand_arena_.rewind(no_operands_);
}

void Machine::see_items(View list) {
  for (const View item : list.items()) {
    if (seen_.size() > kMostSeen) return;
    see(item);
  }
}

std::optional<std::span<const ir::Value* const>> Machine::seen() {
  if (seen_.size() > kMostSeen) return std::nullopt;
  std::ranges::sort(seen_);
  seen_.erase(std::ranges::unique(seen_).begin(), seen_.end());
  return seen_;
}

}  // namespace regraft::matcher
