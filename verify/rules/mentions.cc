#include "verify/rules/mentions.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <set>
#include <variant>

#include "graph/ops/op_info.h"

namespace regraft::verify {
namespace {

using matcher::Expr;

/// Of a number, or of arithmetic such as `2 ** 16` and `4 * limit`.
std::optional<double> number_in(const Expr& expr) {
  if (expr.is_parameter) return number_in(*expr.let);
  if (expr.kind == Expr::Kind::Literal)
    return expr.literal.get<ir::DType>() ? std::nullopt : expr.literal.number();
  if (expr.kind != Expr::Kind::Binary && expr.kind != Expr::Kind::Unary) return std::nullopt;
  const std::optional<double> left = number_in(expr.operands.front());
  const std::optional<double> right = expr.operands.size() > 1 ? number_in(expr.operands[1]) : left;
  if (!left || !right) return std::nullopt;
  switch (expr.operators.front()) {
    using enum matcher::Operator;
    case Negate: return -*left;
    case Add: return *left + *right;
    case Subtract: return *left - *right;
    case Multiply: return *left * *right;
    case Divide:
    case FloorDivide: return *left / *right;
    case Power: return std::pow(*left, *right);
    default: return std::nullopt;
  }
}

class MentionFinder {
 public:
  void add(const matcher::Program& program) {
    add(program.block);
    add(program.guards);
    add(program.rewrite);
  }

  Mentions finish() && {
    const auto tidy = [](auto& items) {
      std::ranges::sort(items);
      items.erase(std::ranges::unique(items).begin(), items.end());
    };
    tidy(found_.numbers);
    tidy(found_.dtypes);
    tidy(found_.words);
    tidy(found_.ops);
    tidy(found_.classes);
    tidy(found_.keywords);
    return std::move(found_);
  }

 private:
  template <typename Part>
  void add(const std::vector<Part>& parts) {
    for (const Part& part : parts) add(part);
  }
  template <typename Part>
  void add(const std::shared_ptr<const Part>& part) {
    if (part && seen_.insert(part.get()).second) add(*part);
  }

  void add(std::optional<double> number) {
    if (number && std::isfinite(*number)) found_.numbers.push_back(std::abs(*number));
  }
  void add(const matcher::Datum& datum) {
    if (const auto* dtype = datum.get<ir::DType>()) return found_.dtypes.push_back(*dtype);
    if (const auto* word = datum.get<std::string>()) {
      if (!ops::info_of(*word).type.empty()) return found_.ops.push_back(*word);
      return found_.words.push_back(*word);
    }
    if (datum.list()) add(*datum.list());
    add(datum.number());
  }

  void add(const Expr& expr) {
    add(number_in(expr));
    add(expr.literal);
    add(expr.operands);
    add(expr.let);
    add(expr.function);
    add(expr.pattern);
  }
  void add(const matcher::Function& function) {
    add(function.lines);
    add(function.result);
  }
  void add(const matcher::Assignment& line) {
    add(line.value);
    add(line.body);
  }

  void add(const matcher::Block& block) {
    add(block.root);
    add(block.guards);
    for (const matcher::Search& line : block.searches) add(line.pattern);
    for (const matcher::Gathering& line : block.gatherings) {
      add(line.search.pattern);
      if (line.guard) add(*line.guard);
    }
  }
  void add(const matcher::Pattern& pattern) {
    std::visit([&](const auto& form) { add(form); }, pattern.form);
  }
  void add(const matcher::Wildcard& /*wildcard*/) {}
  void add(const matcher::Binding& binding) { add(binding.definition); }
  void add(const matcher::Literal& literal) { add(literal.value); }
  void add(const matcher::ListPattern& list) { add(list.items); }
  void add(const matcher::Alternatives& either) { add(either.options); }
  void add(const matcher::Each& run) { add(run.item); }
  void add(const matcher::EndPattern& end) { add(end.definition); }
  void add(const matcher::Expansion& expansion) {
    add(expansion.body);
    add(expansion.arguments);
  }
  void add(const matcher::NodePattern& node) {
    for (const matcher::OpName& op : node.ops) {
      if (op.domain.empty()) found_.ops.push_back(op.type);
      for (const std::string& keyword : node.keywords) found_.keywords.emplace_back(op, keyword);
    }
    if (node.ops.size() > 1) found_.classes.push_back(node.ops);
    add(node.inputs);
    add(node.keyword_values);
  }

  Mentions found_;
  std::set<const void*> seen_;
};

}  // namespace

Mentions mentions_of(const engine::Rule& rule) {
  MentionFinder finder;
  for (const matcher::Code& program : rule.programs) {
    if (program.has_tree()) finder.add(program.tree());
  }
  return std::move(finder).finish();
}

}  // namespace regraft::verify
