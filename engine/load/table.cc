#include "engine/load/table.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "graph/support/text.h"
#include "matcher/syntax/parser.h"

namespace regraft::engine {
namespace {

constexpr std::size_t kMostRows = 1000;
constexpr std::size_t kBytesInAPart = 64;

bool is_operation(const Span& text) {
  Diagnostics ignored;  // A cell may be any piece of text, such as `axis=1, keepdims=0`.
  const std::optional<matcher::Expr> expr = parse_expression(text, ignored);
  return expr && (!expr->operators.empty() || expr->kind == matcher::Expr::Kind::Conditional ||
                  expr->kind == matcher::Expr::Kind::Test);
}

bool ends_in_string(std::string_view text) {
  static const RE2 closed(R"re((?:[^"'#]|#.*(?:\n|$)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')*)re");
  return !RE2::FullMatch(text, closed);
}

}  // namespace

Row::Row(const Yaml& cells, const matcher::Definitions& file) : yaml_(cells), file_(&file) {
  for (const auto& [name, value] : cells.entries()) {
    const Span text = value.expression().value_or(Span::of_text("", "none"));
    cells_.emplace(name.text(), Cell{text, is_operation(text)});
  }
}

Span Row::splice(const Span& text, bool is_prose) const {
  if (!yaml_) return text;
  const auto count = [&](std::string_view work) {
    file_->count_parts(1 + (work.size() / kBytesInAPart), text);
  };
  count(text.text());
  if (text.text().find('$') == std::string_view::npos) return text;
  matcher::Snippet filled{text.snippet->file, "", text.snippet->line, text.snippet->column};
  const auto append = [&](const Span& piece, const Span& place) {
    filled.pieces.push_back({filled.text.size(), piece, place});
    filled.text += piece.text();
  };
  static const RE2 placeholder(R"(\$([A-Za-z_]\w*))");
  Span rest = text;
  for (std::string_view name; RE2::PartialMatch(rest.text(), placeholder, &name);) {
    const std::size_t begin = rest.begin + (name.data() - rest.text().data()) - 1;
    const Span before{text.snippet, rest.begin, begin};
    const Span place{text.snippet, begin, rest.begin = begin + 1 + name.size()};
    append(before, before);
    const auto cell = cells_.find(name);
    if (cell == cells_.end()) {
      std::vector<std::string> names;
      for (const auto& [known, unused] : cells_) names.push_back(known);
      yaml_.error(fmt::format("this row has no '{}'{}", name, did_you_mean(name, names)));
      append(place, place);
      continue;
    }
    count(cell->second.text.text());
    if (cell->second.is_operation) count(filled.text);
    const bool needs_brackets =
        cell->second.is_operation && !is_prose && !ends_in_string(filled.text);
    if (needs_brackets) append(Span::of_text("", "("), place);
    append(cell->second.text, place);
    if (needs_brackets) append(Span::of_text("", ")"), place);
  }
  append(rest, rest);
  return Span::whole(std::move(filled));
}

matcher::PatternText Row::fill(matcher::PatternText text) const {
  text.match = fill(text.match);
  for (auto& [name, value] : text.lets) value = fill(value);
  for (Span& guard : text.where) guard = fill(guard);
  return text;
}

std::vector<Row> read_table(const Yaml& table, const matcher::Definitions& file) {
  if (!table) return {Row()};
  const std::vector<Yaml> written = table.items();
  if (written.empty() || written.size() > kMostRows) {
    table.error(fmt::format("a table has from 1 to {} rows", kMostRows));
    return {Row()};
  }
  std::vector<Row> rows;
  rows.reserve(written.size());
  for (const Yaml& cells : written) rows.emplace_back(cells, file);
  return rows;
}

}  // namespace regraft::engine
