#include "matcher/lower/early_guard.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace regraft::matcher {
namespace {

/// Hashes an expression with its functions and lets written out. Each method is false if the
/// expression cannot run early.
class GuardHasher {
 public:
  explicit GuardHasher(const Whereabouts& names) : names_(names) {}

  EarlyGuard finish() && { return std::move(guard_); }

  bool add(const Expr& expr) {
    constexpr std::size_t kMostParts = 300;
    if (++parts_ > kMostParts || expr.kind == Expr::Kind::Test ||
        (expr.kind == Expr::Kind::Member && expr.name == "value") ||
        (expr.builtin && expr.builtin->reads > Builtin::Reads::Arguments)) {
      return false;
    }
    put(static_cast<std::uint64_t>(expr.kind));
    if (expr.kind == Expr::Kind::Literal) return add(expr.literal);
    // Its value is not known yet for a built-in rule, and is the same in all rules of a run.
    if (expr.is_parameter) {
      put(expr.name);
      return true;
    }
    if (expr.let) return add(*expr.let);
    if (expr.kind == Expr::Kind::Name) return add(*expr.slot);
    for (const Operator op : expr.operators) put(static_cast<std::uint64_t>(op));
    put(expr.function ? "" : expr.name);
    return add_all(expr.operands) &&
           (!expr.function || (add_all(expr.function->parameters) &&
                               add_all(expr.function->lines) && add(expr.function->result)));
  }

 private:
  void put(std::uint64_t number) { guard_.identity = mix(guard_.identity, number); }
  void put(std::string_view text) { guard_.identity = mix(guard_.identity, text); }

  template <typename T>
  bool add_all(const std::vector<T>& parts) {
    put(parts.size());
    return std::ranges::all_of(parts, [&](const T& part) { return add(part); });
  }

  bool add(const Datum& literal) {
    for (const bool is_kind : {literal.is_none(), literal.get<bool>() != nullptr,
                               literal.get<ir::DType>() != nullptr, literal.get<Real>() != nullptr})
      put(is_kind ? 1 : 0);
    if (const auto integer = literal.integer()) put(*integer);
    if (const auto* real = literal.get<Real>()) put(std::bit_cast<std::uint64_t>(real->value));
    if (const auto* text = literal.get<std::string>()) put(*text);
    if (const auto* version = literal.get<Version>()) put(to_string(*version));
    return true;
  }

  bool add(Slot slot) {
    const auto found = names_.find(slot);
    if (found == names_.end()) {
      // The expression's own name, or one that is absent: it goes by when it is first met.
      const std::size_t number = std::ranges::find(others_, slot) - others_.begin();
      if (number == others_.size()) others_.push_back(slot);
      put(0);
      put(number);
      return true;
    }
    if (!found->second) return false;
    put(1);
    put(found->second->identity);
    if (std::ranges::count(guard_.bindings, slot, &code::Question::Binding::slot) == 0)
      guard_.bindings.push_back({slot, found->second->ref});
    return true;
  }

  bool add(const Assignment::Target& target) {
    put(target.slot ? 1 : 0);
    return !target.is_list && (!target.slot || add(*target.slot));
  }

  bool add(const Assignment& line) {
    return line.body.empty() && add_all(line.targets) && add(line.value);
  }

  const Whereabouts& names_;
  EarlyGuard guard_{};
  absl::InlinedVector<Slot, 8> others_;
  std::size_t parts_ = 0;
};

}  // namespace

std::optional<EarlyGuard> as_early_guard(const Expr& guard, const Whereabouts& names) {
  GuardHasher hasher(names);
  if (!hasher.add(guard)) return std::nullopt;
  return std::move(hasher).finish();
}

}  // namespace regraft::matcher
