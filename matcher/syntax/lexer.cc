#include "matcher/syntax/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace regraft::matcher {
namespace {

/// Checking a text takes time that grows with the square of its names.
constexpr std::size_t kMostTokens = 50'000;

// Longer ones first.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"**", "//", "==", "!=", "<=", ">=", "(", ")", "[", "]", ",", ":",
     ".",  "=",  "<",  ">",  "+",  "-",  "*", "/", "%", "|", "~", "?"});

struct Habit {
  std::string_view written, advice;
};
constexpr auto kHabits = std::to_array<Habit>({
    {"&", "write 'and'"},
    {"||", "write 'or'"},
    {"^", "write '**' for a power"},
    {"“", "write straight quotes"},
    {"”", "write straight quotes"},
    {"‘", "write straight quotes"},
    {"’", "write straight quotes"},
    {"\u00A0", "this is a no-break space; write a plain one"},
    {"−", "write '-'"},
    {"–", "write '-'"},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

class Lexer {
 public:
  explicit Lexer(const Span& source)
      : source_(source), text_(source.snippet->text), at_(source.begin) {
    text_ = text_.substr(0, source.end);
  }

  std::vector<Token> run() && {
    constexpr std::size_t kUsualTokens = 64;
    tokens_.reserve(kUsualTokens);
    while (at_ < text_.size()) {
      step();
      if (tokens_.size() <= kMostTokens) continue;
      throw SyntaxError{tokens_.back().span,
                        fmt::format("this text has more than {} tokens", kMostTokens)};
    }
    const std::size_t last = text_.find_last_not_of(" \t\r\n");
    const std::size_t end = last == std::string_view::npos ? 0 : last;
    tokens_.push_back({Token::Kind::End, {source_.snippet, end, end}, {}});
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  Span since(std::size_t start) const { return {source_.snippet, start, at_}; }
  void skip_while(bool (*holds)(char)) {
    while (holds(peek())) ++at_;
  }

  void step() {
    const std::size_t start = at_;
    const char c = peek();
    if (c == '#') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (c == ' ' || c == '\t' || c == '\r' || (c == '\n' && brackets_ > 0)) {
      ++at_;
    } else if (c == '\n' || c == ';') {
      ++at_;
      tokens_.push_back({Token::Kind::LineBreak, since(start), {}});
    } else if (is_letter(c)) {
      skip_while([](char each) { return is_letter(each) || is_digit(each); });
      tokens_.push_back({Token::Kind::Word, since(start), {}});
    } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      number();
    } else if (c == '"' || c == '\'') {
      string();
    } else {
      symbol();
    }
  }

  void number() {
    const std::size_t start = at_;
    skip_while(is_digit);
    const std::size_t integer_end = at_;
    if (peek() == '.') ++at_;
    skip_while(is_digit);
    if (peek() == 'e' || peek() == 'E') at_ += peek(1) == '-' || peek(1) == '+' ? 2 : 1;
    skip_while([](char each) { return is_letter(each) || is_digit(each); });
    const Span span = since(start);
    const auto read = [&](auto value) {
      const std::string_view text = span.text();
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      if (end != text.data() + text.size()) throw SyntaxError{span, "this is not a number"};
      if (error != std::errc()) throw SyntaxError{span, "this number is out of range"};
      return value;
    };
    tokens_.push_back({Token::Kind::Literal, span,
                       at_ == integer_end ? Datum(read(std::int64_t())) : Real{read(0.0)}});
  }

  /// A backslash escapes only a quote, so that regular expressions read as they are written.
  void string() {
    const std::size_t start = at_;
    const char quote = text_[at_++];
    std::string contents;
    for (; peek() != quote; ++at_) {
      if (at_ >= text_.size() || peek() == '\n')
        throw SyntaxError{since(start), "this string has no closing quote"};
      if (peek() == '\\' && peek(1) == '\\') {
        contents += text_[at_++];
      } else if (peek() == '\\' && peek(1) == quote) {
        ++at_;
      }
      contents += peek();
    }
    ++at_;
    tokens_.push_back({Token::Kind::Literal, since(start), std::move(contents)});
  }

  void symbol() {
    const std::size_t start = at_;
    const std::string_view rest = text_.substr(at_);
    const auto* habit =
        std::ranges::find_if(kHabits, [&](const Habit& h) { return rest.starts_with(h.written); });
    const auto* symbol =
        std::ranges::find_if(kSymbols, [&](std::string_view s) { return rest.starts_with(s); });
    if (habit != kHabits.end() || symbol == kSymbols.end()) {
      at_ += habit != kHabits.end() ? habit->written.size() : 1;
      skip_while([](char each) { return (static_cast<unsigned char>(each) & 0xC0U) == 0x80U; });
      const std::string_view advice =
          habit != kHabits.end() ? habit->advice : (rest[0] == '!' ? "write 'not'" : "");
      throw SyntaxError{since(start), fmt::format("unexpected '{}'{}{}", since(start).text(),
                                                  advice.empty() ? "" : "; ", advice)};
    }
    at_ += symbol->size();
    if (*symbol == "(" || *symbol == "[") ++brackets_;
    if (*symbol == ")" || *symbol == "]") --brackets_;
    tokens_.push_back({Token::Kind::Symbol, since(start), {}});
  }

  const Span& source_;
  std::string_view text_;
  std::size_t at_;
  int brackets_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(const Span& source) { return Lexer(source).run(); }

}  // namespace regraft::matcher
