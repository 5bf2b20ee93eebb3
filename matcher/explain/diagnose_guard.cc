#include "matcher/explain/diagnose_guard.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "matcher/builtins/builtins.h"
#include "matcher/explain/describe.h"
#include "matcher/explain/diagnose.h"
#include "matcher/run/evaluate.h"

namespace regraft::matcher {
namespace {

using Kind = code::Expr::Kind;

/// The datum or the first item in it, at any depth, that is wanted; null if none is.
const Datum* find_in(const Datum& datum, absl::FunctionRef<bool(const Datum&)> is_wanted) {
  if (!datum.list()) return is_wanted(datum) ? &datum : nullptr;
  for (const Datum& item : *datum.list()) {
    if (const Datum* found = find_in(item, is_wanted)) return found;
  }
  return nullptr;
}

bool has_unknown(const Datum& datum) {
  return find_in(datum, [](const Datum& each) { return each.is_unknown(); }) != nullptr;
}

std::string with_evidence(const std::string& sentence, const std::string& evidence) {
  return evidence.empty() ? sentence : fmt::format("{}: {}", sentence, evidence);
}

class Examiner {
 public:
  using Expr = code::Expr;

  Examiner(const Code& code, const Frame& frame, analysis::Facts& facts)
      : code_(code), machine_(facts, code, frame), facts_(facts) {}

  std::size_t proved() const { return proved_; }

  /// The smallest condition that fails the guards; null if they are proved.
  const Expr* find_failure(std::span<const Expr> guards) {
    for (const Expr& guard : guards) {
      if (!passes(guard)) return &narrow(guard);
    }
    return nullptr;
  }

  Finding describe(const Expr& condition) && {
    std::vector<Span> path = std::move(finding_.path);
    path.push_back(span(condition));
    if (is_failed_test(condition)) {
      Finding misfit = diagnose_test(condition);
      misfit.path.insert(misfit.path.begin(), path.begin(), path.end());
      return misfit;
    }
    finding_.topic = verdict(condition);
    finding_.reason = "the guard " + finding_.topic;
    if (condition.kind == Kind::Or) {
      describe_options(condition);
      finding_.evidence = fmt::to_string(fmt::join(finding_.details, "; "));
    } else {
      finding_.evidence = evidence(condition);
      finding_.reason = with_evidence(finding_.reason, *finding_.evidence);
    }
    finding_.path = std::move(path);
    return std::move(finding_);
  }

 private:
  /// Each time with a new limit, so that looking twice does not count against the rule.
  View look_at(const Expr& expr) {
    const Budget::Limited limited(machine_.budget, kEvaluating);
    return Interpreter(machine_).evaluate(expr);
  }
  Datum evaluate(const Expr& expr) { return to_datum(look_at(expr)); }

  Span span(const Expr& expr) const { return code_.span(expr.place); }

  bool calls(const Expr& expr, std::string_view builtin) const {
    return expr.kind == Kind::Builtin && code_.builtin(expr).name() == builtin;
  }

  /// `b is none`
  bool asks_for_absence(const Expr& expr) const {
    if (expr.kind != Kind::Comparison || code_.operators(expr)[0] != Operator::Equal) return false;
    const Expr& other = code_.operand(expr, 1);
    return other.kind == Kind::Scalar && code_.detail<View>(other).is_none();
  }

  bool is_written_out(const Expr& expr) const {
    constexpr std::array kNamed{Kind::Name,    Kind::Let,      Kind::Parameter,
                                Kind::Builtin, Kind::Function, Kind::Test};
    return std::ranges::count(kNamed, expr.kind) == 0 &&
           std::ranges::all_of(code_[expr.operands],
                               [&](const Expr& each) { return is_written_out(each); });
  }

  /// The expressions that `expr` is computed from, in the order in which they are evaluated.
  std::vector<const Expr*> operands_of(const Expr& expr) const {
    if (expr.kind == Kind::Test) return {&code_.operand(expr, 0)};
    std::vector<const Expr*> operands;
    for (const Expr& each : code_[expr.operands]) {
      const bool wraps = each.kind == Kind::Star || each.kind == Kind::For || each.kind == Kind::If;
      operands.push_back(wraps ? &code_.operand(each, 0) : &each);
    }
    if (expr.kind == Kind::Comprehension) std::ranges::rotate(operands, operands.begin() + 1);
    return operands;
  }

  bool passes(const Expr& condition) {
    if (look_at(condition).truth() != true) return false;
    proved_ += condition_count(condition);
    return true;
  }

  std::size_t condition_count(const Expr& expr) const {
    switch (expr.kind) {
      case Kind::Function: return condition_count(code_.detail<code::Function>(expr).result);
      case Kind::Let: return condition_count(code_.detail<Expr>(expr));
      case Kind::And:
      case Kind::Or:
        return condition_count(code_.operand(expr, 0)) + condition_count(code_.operand(expr, 1));
      default: return 1;
    }
  }

  /// What a name or a call of a function stands for, with the function's names bound; or null.
  const Expr* definition_of(const Expr& expr) {
    if (expr.kind == Kind::Let) return &code_.detail<Expr>(expr);
    if (expr.kind == Kind::Name) {
      const auto found = definitions_.find(expr.index);
      return found == definitions_.end() ? nullptr : found->second;
    }
    if (expr.kind != Kind::Function) return nullptr;
    look_at(expr);
    const auto& [parameters, lines, result] = code_.detail<code::Function>(expr);
    for (std::size_t i = 0; i < parameters.size; ++i)
      definitions_[code_[parameters][i]] = &code_.operand(expr, i);
    for (const code::Line& line : code_[lines]) {
      if (!line.body.empty() || line.targets.size != 1) continue;
      if (const Slot slot = code_[line.targets][0].slot; slot != code::kNoSlot)
        definitions_[slot] = &line.value;
    }
    // A name that a loop carries keeps its slot, so it has several definitions, which may read it.
    for (const code::Line& line : code_[lines]) {
      for (const Slot slot : code_[line.carried]) definitions_.erase(slot);
    }
    return &result;
  }

  const Expr& narrow(const Expr& expr) {
    const std::span<const Expr> operands = code_[expr.operands];
    if (expr.kind == Kind::And) return narrow(operands[passes(operands[0]) ? 1 : 0]);
    if (expr.kind == Kind::Or && asks_for_absence(operands[0])) return narrow(operands[1]);
    if (calls(expr, "provable") && operands[0].kind != Kind::Star) return narrow(operands[0]);
    if (calls(expr, "all") && operands[0].kind == Kind::Comprehension &&
        bind_failing_item(operands[0], 1))
      return narrow(code_.operand(operands[0], 0));
    if (expr.kind == Kind::Conditional) {
      const Truth choice = look_at(operands[0]).truth();
      return choice ? narrow(operands[*choice ? 1 : 2]) : operands[0];
    }
    const Expr* definition = definition_of(expr);
    if (!definition) return expr;
    finding_.path.push_back(span(expr));
    return narrow(*definition);
  }

  /// Leaves the comprehension's names at the first item that is not true. False if there is none.
  bool bind_failing_item(const Expr& comprehension, std::size_t clause) {
    if (clause == comprehension.operands.size)
      return look_at(code_.operand(comprehension, 0)).truth() != true;
    const Expr& step = code_.operand(comprehension, clause);
    const View subject = look_at(code_.operand(step, 0));
    if (step.kind == Kind::If)
      return subject.truth() == true && bind_failing_item(comprehension, clause + 1);
    const std::span<const Expr> names = code_[step.operands].subspan(1);
    for (const View item : subject.items()) {
      if (!Interpreter(machine_).take_item(names, item)) return false;
      for (const Expr& name : names) definitions_[name.index] = &code_.operand(step, 0);
      if (bind_failing_item(comprehension, clause + 1)) return true;
    }
    return false;
  }

  std::string verdict(const Expr& condition) {
    return look_at(condition).truth() ? "is false" : "cannot be proved";
  }

  void describe_options(const Expr& option) {
    if (option.kind == Kind::Or) {
      for (const Expr& each : code_[option.operands]) describe_options(each);
      return;
    }
    const Expr& condition = narrow(option);
    const std::string sentence = fmt::format("{} {}", quote(span(condition)), verdict(condition));
    finding_.details.push_back(with_evidence(sentence, evidence(condition)));
  }

  /// "`a` is 1; `b` is 2", or nothing.
  std::string evidence(const Expr& condition) {
    clauses_.clear();
    minds_symbols_ = !look_at(condition).truth() || calls(condition, "static") ||
                     calls(condition, "from_inputs");
    if (is_failed_test(condition)) {
      add_clause(diagnose_test(condition).reason);
    } else {
      add_terms(condition);
    }
    constexpr std::size_t kMostClauses = 4;
    clauses_.resize(std::min(clauses_.size(), kMostClauses));
    return fmt::to_string(fmt::join(clauses_, "; "));
  }

  bool is_failed_test(const Expr& condition) {
    return condition.kind == Kind::Test && look_at(condition).truth() == false;
  }

  Finding diagnose_test(const Expr& test) {
    Interpreter(machine_).share_names(test);
    return diagnose(code_.detail<code::Pattern>(test), look_at(code_.operand(test, 0)), machine_);
  }

  /// Goes down through the logic to what it compares or asks about.
  void add_terms(const Expr& expr) {
    if (is_written_out(expr)) return;
    const Datum value = evaluate(expr);
    const bool is_logic = expr.kind == Kind::Comparison || expr.kind == Kind::Test ||
                          expr.kind == Kind::Comprehension || expr.kind == Kind::Not ||
                          expr.kind == Kind::And || expr.kind == Kind::Or ||
                          (expr.kind == Kind::Builtin && code_.builtin(expr).result == kBool);
    if (expr.kind == Kind::Function && value.get<bool>()) return add_terms(*definition_of(expr));
    if (!is_logic) return add_value(expr, value);
    std::vector<const Expr*> operands = operands_of(expr);
    if (expr.kind == Kind::Comprehension) operands.resize(1);
    if (value.truth() != true)
      std::erase_if(operands, [&](const Expr* each) { return is_blameless(expr, *each); });
    for (const Expr* operand : operands) add_terms(*operand);
  }

  /// Of `const(a, b, c)`, an argument for which the built-in holds alone.
  bool is_blameless(const Expr& call, const Expr& argument) {
    if (call.kind != Kind::Builtin || code_.builtin(call).fewest_arguments() > 0 || call.has_star)
      return false;
    const View value = look_at(argument);
    Context context{facts_, machine_.arena};
    return !value.is_unknown() && code_.builtin(call).call({&value, 1}, context).truth() == true;
  }

  void add_value(const Expr& expr, const Datum& value) {
    if (has_unknown(value)) return add_unknown(expr);
    std::string clause = fmt::format("{} is {}", quote(span(expr)), show(value, facts_));
    if (expr.kind == Kind::Parameter)
      advise(fmt::format("if another value applies, add --set {}=VALUE",
                         code_[code_[code_->parameters][expr.index]]));
    if (value.value()) advise(advice_for_constant(*value.value(), facts_));
    const Datum* symbol =
        find_in(value, [](const Datum& each) { return each.get<ir::Dim>() != nullptr; });
    const auto has_namesake = [&](const Datum& each) {
      return each.get<ir::Dim>() && facts_.dims().has_namesake(each.dim());
    };
    if (find_in(value, has_namesake))
      advise("if axes that have one name always have one size, add --trust-dim-names");
    if (symbol && minds_symbols_) clause += cause_of_symbol(expr, symbol->dim());
    add_clause(std::move(clause));
  }

  std::string cause_of_symbol(const Expr& expr, ir::Dim symbol) {
    if (const ir::Value* tensor = find_unsettled(expr)) {
      Cause cause = why_unknown(Aspect::Sizes, *tensor, facts_);
      advise(std::move(cause.advice));
      return ", because " + cause.clause;
    }
    analysis::Dims& dims = facts_.dims();
    const bool is_named =
        dims.take_apart(symbol).kind == analysis::Dims::Kind::Size && !dims.name_of(symbol).empty();
    advise(is_named ? fmt::format("if it never varies, add --dim {}=SIZE", dims.name_of(symbol))
                    : "if the inputs' sizes never vary, pin them with --dim or --shape");
    return {};
  }

  /// A tensor that the expression reads, whose sizes the model's inputs do not settle; or null.
  const ir::Value* find_unsettled(const Expr& expr) {
    if (const ir::Value* value = look_at(expr).value())
      return is_known(Aspect::Sizes, *value, facts_) ? nullptr : value;
    if (const Expr* definition = definition_of(expr)) return find_unsettled(*definition);
    for (const Expr* operand : operands_of(expr)) {
      if (const ir::Value* value = find_unsettled(*operand)) return value;
    }
    return nullptr;
  }

  /// Goes down to where the unknown starts.
  void add_unknown(const Expr& expr) {
    if (const Expr* definition = definition_of(expr)) return add_unknown(*definition);
    const std::vector<const Expr*> operands = operands_of(expr);
    for (const Expr* operand : operands) {
      if (has_unknown(evaluate(*operand))) return add_unknown(*operand);
    }
    const ir::Value* tensor = expr.is_member() ? look_at(*operands[0]).value() : nullptr;
    const Aspect aspect = expr.kind == Kind::DType ? Aspect::DType : Aspect::Rank;
    if (tensor && expr.kind != Kind::Value && !is_known(aspect, *tensor, facts_)) {
      Cause cause = why_unknown(aspect, *tensor, facts_);
      advise(std::move(cause.advice));
      return add_clause(fmt::format("{} is unknown, because {}", quote(span(expr)), cause.clause));
    }
    add_clause(fmt::format("{} is unknown", quote(span(expr))));
    for (const Expr* operand : operands) {
      if (!is_written_out(*operand)) add_value(*operand, evaluate(*operand));
    }
  }

  void add_clause(std::string clause) {
    if (std::ranges::count(clauses_, clause) == 0) clauses_.push_back(std::move(clause));
  }

  void advise(std::string advice) {
    if (finding_.advice.empty()) finding_.advice = std::move(advice);
  }

  const Code& code_;
  Machine machine_;
  analysis::Facts& facts_;
  /// What gave a function's parameters and lines their values, and what a comprehension walks.
  std::map<Slot, const Expr*> definitions_;
  std::size_t proved_ = 0;
  Finding finding_;
  std::vector<std::string> clauses_;
  bool minds_symbols_ = false;  ///< Whether the condition might hold if they were numbers.
};

}  // namespace

std::optional<std::size_t> conditions_proved(const Code& code, std::span<const code::Expr> guards,
                                             const Frame& frame, analysis::Facts& facts) {
  if (guards.empty()) return std::nullopt;
  Examiner examiner(code, frame, facts);
  return examiner.find_failure(guards) ? std::optional(examiner.proved()) : std::nullopt;
}

Finding diagnose_guards(const Code& code, std::span<const code::Expr> guards, const Frame& frame,
                        analysis::Facts& facts) {
  Examiner examiner(code, frame, facts);
  const code::Expr& condition = *examiner.find_failure(guards);
  return std::move(examiner).describe(condition);
}

}  // namespace regraft::matcher
