#include "matcher/syntax/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "matcher/syntax/lexer.h"

namespace regraft::matcher {
namespace {

using Kind = Expr::Kind;

/// Everything that walks an expression recurses on it.
constexpr int kDeepestExpression = 100;

enum Precedence : std::uint8_t { kOr, kAnd, kNot, kComparison, kEither, kSum, kProduct, kSign };

struct Infix {
  std::string_view first, second;
  Operator op;
  Precedence precedence;
};

// Those of two words come before those of their first word alone.
constexpr auto kInfixes = std::to_array<Infix>({
    {"or", "", Operator::Or, kOr},
    {"and", "", Operator::And, kAnd},
    {"==", "", Operator::Equal, kComparison},
    {"!=", "", Operator::NotEqual, kComparison},
    {"<", "", Operator::Less, kComparison},
    {"<=", "", Operator::LessEqual, kComparison},
    {">", "", Operator::Greater, kComparison},
    {">=", "", Operator::GreaterEqual, kComparison},
    {"in", "", Operator::In, kComparison},
    {"not", "in", Operator::NotIn, kComparison},
    {"is", "not", Operator::NotEqual, kComparison},
    {"is", "", Operator::Equal, kComparison},
    {"|", "", Operator::Either, kEither},
    {"+", "", Operator::Add, kSum},
    {"-", "", Operator::Subtract, kSum},
    {"*", "", Operator::Multiply, kProduct},
    {"/", "", Operator::Divide, kProduct},
    {"//", "", Operator::FloorDivide, kProduct},
    {"%", "", Operator::Modulo, kProduct},
});

constexpr auto kKeywords =
    std::to_array<std::string_view>({"and", "else", "for", "if", "in", "is", "not", "or"});

template <typename... Exprs>
std::vector<Expr> list_of(Exprs... exprs) {
  std::vector<Expr> list;
  (list.push_back(std::move(exprs)), ...);
  return list;
}

/// `com.acme` as a string, if `expr` is a dotted name or a string.
std::optional<std::string> as_domain(const Expr& expr) {
  if (const auto* quoted = expr.literal.get<std::string>()) return *quoted;
  if (expr.kind != Kind::Member)
    return expr.operands.empty() && !expr.name.empty() ? std::optional(expr.name) : std::nullopt;
  const std::optional<std::string> outer = as_domain(expr.operands[0]);
  return outer ? std::optional(*outer + "." + expr.name) : std::nullopt;
}

class Parser {
 public:
  Parser(const Span& source, Loops loops) : tokens_(tokenize(source)), loops_(loops) {}

  std::vector<Statement> statements() { return block(std::nullopt); }

  Expr whole_expression() {
    std::erase_if(tokens_, [](const Token& token) { return token.kind == Token::Kind::LineBreak; });
    Expr expr = expression();
    expect_end();
    return expr;
  }

  std::vector<Expr> whole_targets() {
    std::vector<Expr> all = targets();
    expect_end();
    return all;
  }

 private:
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool at(std::string_view text, std::size_t ahead = 0) const {
    return peek(ahead).span.text() == text;
  }
  bool at_name(std::size_t ahead = 0) const {
    return peek(ahead).kind == Token::Kind::Word &&
           std::ranges::count(kKeywords, peek(ahead).span.text()) == 0;
  }

  bool accept(std::string_view text) {
    if (!at(text)) return false;
    ++next_;
    return true;
  }

  void skip_line_breaks() {
    while (peek().kind == Token::Kind::LineBreak) ++next_;
  }

  [[noreturn]] void expected(std::string_view what, std::string_view advice = {}) const {
    const bool at_end = peek().kind == Token::Kind::End || peek().kind == Token::Kind::LineBreak;
    throw SyntaxError{
        peek().span,
        fmt::format("expected {}, but {}{}", what,
                    at_end ? "the line ends" : fmt::format("found '{}'", peek().span.text()),
                    advice)};
  }

  void expect(std::string_view text) {
    if (!accept(text)) expected(fmt::format("'{}'", text));
  }

  void expect_end() const {
    if (peek().kind == Token::Kind::End) return;
    // YAML joins the lines of a scalar that does not start with `|`.
    const bool is_joined = at_name() && (at("=", 1) || at(",", 1) || at("(", 1));
    const std::string_view otherwise = at("=") ? "; write '==' to compare" : "";
    expected("the end of the line",
             is_joined ? "; for several lines, start the text with '|'" : otherwise);
  }

  /// An expression that reaches from `start` to the last token taken.
  Expr make(Kind kind, const Span& start, std::vector<Expr> operands = {}) const {
    Expr expr{.kind = kind,
              .span = start.through(tokens_[next_ - 1].span),
              .operands = std::move(operands)};
    for (const Expr& operand : expr.operands)
      expr.height = std::max(expr.height, operand.height + 1);
    check_depth(expr.height, expr.span);
    return expr;
  }

  Expr make(Kind kind, const Span& start, std::vector<Expr> operands, Operator op) const {
    Expr expr = make(kind, start, std::move(operands));
    expr.operators = {op};
    return expr;
  }

  static Expr named(Expr expr, const Span& name) {
    expr.name = name.text();
    expr.name_span = name;
    return expr;
  }

  static void check_depth(int depth, const Span& span) {
    if (depth > kDeepestExpression) {
      throw SyntaxError{span, fmt::format("this is nested more than {} deep", kDeepestExpression)};
    }
  }

  Expr name() {
    if (!at_name()) expected("a name");
    const Span span = tokens_[next_++].span;
    return named(make(Kind::Name, span), span);
  }

  /// How far the line of the next token is indented.
  std::size_t indentation() const {
    const std::string_view before =
        std::string_view(peek().span.snippet->text).substr(0, peek().span.begin);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    return std::min(line.find_first_not_of(" \t"), line.size());
  }

  /// Up to the end; or for a loop's body, up to a line that is indented no further than `head`.
  std::vector<Statement> block(std::optional<std::size_t> head) {
    const auto goes_on = [&] {
      bool is_same_line = true;
      for (std::size_t i = next_ - 1; tokens_[i].kind == Token::Kind::LineBreak; --i)
        is_same_line = is_same_line && tokens_[i].span.text() == ";";
      return peek().kind != Token::Kind::End && (!head || is_same_line || indentation() > *head);
    };
    std::vector<Statement> all;
    skip_line_breaks();
    if (head && !goes_on()) expected("the loop's lines, indented under it");
    do {
      all.push_back(at("for") || at_soft_keyword("while") ? loop() : statement());
      if (!all.back().is_loop() && peek().kind != Token::Kind::LineBreak) expect_end();
      skip_line_breaks();
    } while (goes_on());
    return all;
  }

  /// A word that starts a line of its own kind, and is a name anywhere else.
  bool at_soft_keyword(std::string_view word) const {
    return at(word) && !at("=", 1) && !at(",", 1) && peek(1).kind != Token::Kind::LineBreak &&
           peek(1).kind != Token::Kind::End;
  }

  Statement loop() {
    if (loops_ == Loops::Refused)
      throw SyntaxError{peek().span, "only a rewrite or a function can have a loop"};
    const std::size_t head = indentation();
    check_depth(++depth_, peek().span);
    const LineKind kind = accept("while") ? LineKind::While : LineKind::For;
    std::vector<Expr> parts = kind == LineKind::For ? clause().operands : list_of(expression());
    expect(":");
    Statement loop{{parts.begin() + 1, parts.end()}, std::move(parts[0]), block(head), kind};
    --depth_;
    return loop;
  }

  Statement statement() {
    if (loops_ == Loops::Allowed && at_soft_keyword("assert")) {
      expect("assert");
      return {.value = expression(), .kind = LineKind::Assert};
    }
    std::size_t ahead = 0;
    while (at_name(ahead) || at(",", ahead) || at("*", ahead) || at("?", ahead)) ++ahead;
    if (!at("=", ahead)) return {{}, expression()};
    std::vector<Expr> names = targets();
    expect("=");
    return {std::move(names), expression()};
  }

  std::vector<Expr> targets() {
    std::vector<Expr> all = list_of(target());
    while (accept(",")) all.push_back(target());
    return all;
  }

  Expr target() {
    const Span start = peek().span;
    if (accept("*")) return make(Kind::Star, start, list_of(name()));
    Expr plain = name();
    return accept("?") ? make(Kind::Optional, start, list_of(std::move(plain))) : std::move(plain);
  }

  Expr expression() {
    const Span start = peek().span;
    Expr value = operation(kOr);
    if (!accept("if")) return value;
    check_depth(++depth_, start);
    Expr condition = operation(kOr);
    expect("else");
    Expr otherwise = expression();
    --depth_;
    return make(Kind::Conditional, start,
                list_of(std::move(condition), std::move(value), std::move(otherwise)));
  }

  const Infix* accept_infix(int lowest) {
    for (const Infix& infix : kInfixes) {
      if (infix.precedence < lowest || !at(infix.first) ||
          !(infix.second.empty() || at(infix.second, 1)))
        continue;
      next_ += infix.second.empty() ? 1 : 2;
      return &infix;
    }
    return nullptr;
  }

  Expr operation(int lowest) {
    const Span start = peek().span;
    check_depth(++depth_, start);
    Expr left = prefixed(lowest);
    bool in_chain = false;
    while (const Infix* infix = accept_infix(lowest)) {
      if (infix->first == "is" && !at("none")) {
        left = make(Kind::Test, start, list_of(std::move(left), operation(kEither)));
        if (infix->op == Operator::NotEqual)
          left = make(Kind::Unary, start, list_of(std::move(left)), Operator::Not);
        in_chain = false;
        continue;
      }
      const bool compares = infix->precedence == kComparison;
      std::vector<Operator> operators =
          compares && in_chain ? left.operators : std::vector<Operator>();
      std::vector<Expr> operands =
          compares && in_chain ? std::move(left.operands) : list_of(std::move(left));
      operators.push_back(infix->op);
      operands.push_back(operation(infix->precedence + 1));
      left = make(compares ? Kind::Comparison : Kind::Binary, start, std::move(operands));
      left.operators = std::move(operators);
      in_chain = compares;
    }
    --depth_;
    return left;
  }

  Expr prefixed(int lowest) {
    const Span start = peek().span;
    if (lowest <= kNot && accept("not"))
      return make(Kind::Unary, start, list_of(operation(kNot)), Operator::Not);
    if (accept("-")) return make(Kind::Unary, start, list_of(operation(kSign)), Operator::Negate);
    if (accept("~")) return make(Kind::Unary, start, list_of(operation(kSign)), Operator::About);
    Expr base = postfix();
    if (!accept("**")) return base;
    return make(Kind::Binary, start, list_of(std::move(base), operation(kSign)), Operator::Power);
  }

  Expr postfix() {
    const Span start = peek().span;
    Expr expr = atom();
    while (true) {
      if (accept(".")) {
        const Span member = name().span;
        expr = named(make(Kind::Member, start, list_of(std::move(expr))), member);
      } else if (accept("[")) {
        expr = subscript(std::move(expr), start);
      } else if (at("(") || (at("?") && at("(", 1))) {
        expr = call(expr, start);
      } else if (accept("?")) {
        expr = make(Kind::Optional, start, list_of(std::move(expr)));
      } else {
        return expr;
      }
    }
  }

  Expr subscript(Expr list, const Span& start) {
    const auto part = [&] {
      return at(":") || at("]") ? Expr{.span = peek().span, .literal = None()} : expression();
    };
    if (at("]")) expected("an index");
    std::vector<Expr> operands = list_of(std::move(list), part());
    const bool is_slice = at(":");
    while (is_slice && operands.size() < 4) {
      if (!at("]")) expect(":");
      operands.push_back(part());
    }
    expect("]");
    return make(is_slice ? Kind::Slice : Kind::Index, start, std::move(operands));
  }

  Expr call(const Expr& callee, const Span& start) {
    const std::optional<std::string> domain =
        callee.kind == Kind::Member ? as_domain(callee.operands[0]) : std::nullopt;
    if (!domain && (callee.name.empty() || !callee.operands.empty() || callee.kind == Kind::Call)) {
      throw SyntaxError{callee.span,
                        "only an op, a named pattern or a built-in function can be called"};
    }
    const bool is_optional = accept("?");
    expect("(");
    Expr expr = named(make(Kind::Call, start, items(")")), callee.name_span);
    expr.domain = domain;
    expr.is_optional_call = is_optional;
    return expr;
  }

  /// What stands between commas, up to and with `close`.
  std::vector<Expr> items(std::string_view close) {
    std::vector<Expr> all;
    while (!accept(close)) {
      all.push_back(item());
      if (!at(close) && !accept(",")) expected(fmt::format("',' or '{}'", close));
    }
    return all;
  }

  Expr item() {
    const Span start = peek().span;
    if (accept("**")) return make(Kind::DoubleStar, start, list_of(expression()));
    if (accept("*")) return make(Kind::Star, start, list_of(expression()));
    if (at_name() && at("=", 1)) {
      next_ += 2;
      return named(make(Kind::Keyword, start, list_of(expression())), start);
    }
    std::vector<Expr> parts = list_of(expression());
    while (at("for") || (parts.size() > 1 && at("if"))) {
      parts.push_back(clause());
      check_depth(static_cast<int>(parts.size()), start);
    }
    return parts.size() == 1 ? std::move(parts[0])
                             : make(Kind::Comprehension, start, std::move(parts));
  }

  Expr clause() {
    const Span start = peek().span;
    if (accept("if")) return make(Kind::If, start, list_of(operation(kOr)));
    expect("for");
    std::vector<Expr> operands = list_of(name());
    while (accept(",")) operands.push_back(name());
    expect("in");
    operands.insert(operands.begin(), operation(kOr));
    return make(Kind::For, start, std::move(operands));
  }

  Expr atom() {
    const Span start = peek().span;
    if (peek().kind == Token::Kind::Literal)
      return {.span = start, .literal = tokens_[next_++].literal};
    if (accept("(")) {
      Expr inner = expression();
      if (!accept(")")) expected("')'", at(",") ? "; a list is written [a, b]" : "");
      return inner;
    }
    if (accept("[")) {
      std::vector<Expr> all = items("]");
      // In `[x for x in xs]` the brackets are the comprehension's own, and make no second list.
      const bool is_bare = all.size() == 1 && all[0].kind == Kind::Comprehension &&
                           all[0].span.end == all[0].operands.back().span.end;
      return is_bare ? make(Kind::Comprehension, start, std::move(all[0].operands))
                     : make(Kind::List, start, std::move(all));
    }
    if (!at_name()) expected("an expression");
    Expr word = name();
    if (std::optional<Datum> constant = constant_named(word.name)) {
      word.kind = Kind::Literal;
      word.literal = std::move(*constant);
    }
    return word;
  }

  std::vector<Token> tokens_;
  Loops loops_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

template <typename Result>
std::optional<Result> parse(const Span& source, Diagnostics& diagnostics,
                            Result (Parser::*production)(), Loops loops) {
  try {
    Parser parser(source, loops);
    return (parser.*production)();
  } catch (const SyntaxError& error) {
    diagnostics.error(error.span, error.message);
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::vector<Statement>> parse_statements(const Span& source, Diagnostics& diagnostics,
                                                       Loops loops) {
  return parse(source, diagnostics, &Parser::statements, loops);
}

std::optional<Expr> parse_expression(const Span& source, Diagnostics& diagnostics) {
  return parse(source, diagnostics, &Parser::whole_expression, Loops::Refused);
}

std::optional<std::vector<Expr>> parse_targets(const Span& source, Diagnostics& diagnostics) {
  return parse(source, diagnostics, &Parser::whole_targets, Loops::Refused);
}

std::optional<Datum> constant_named(std::string_view word) {
  if (word == "true" || word == "false") return Datum(word == "true");
  if (word == "none") return None();
  if (word == "inf") return Real{std::numeric_limits<double>::infinity()};
  if (const std::optional<ir::DType> dtype = ir::dtype_named(word)) return *dtype;
  return std::nullopt;
}

}  // namespace regraft::matcher
