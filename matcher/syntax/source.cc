#include "matcher/syntax/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>
#include <utility>

#include "graph/support/text.h"

namespace regraft::matcher {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
/// YAML's columns do not count it.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Each costs a search of its file, and nobody reads this many.
constexpr std::size_t kMostErrors = 100, kMostDiagnostics = 5000;
constexpr std::size_t kLongestShownLine = 1000;

std::size_t scalar_start(std::string_view file, const Snippet& snippet) {
  std::size_t offset = 0;
  for (int line = 0; line < snippet.line && offset < file.size(); ++line) {
    offset = std::min(file.find('\n', offset), file.size() - 1) + 1;
  }
  return std::min(offset + snippet.column, file.size());
}

/// Where the scalar's text starts, after its anchor, its opening quote or its block's header.
std::size_t skip_introduction(std::string_view file, std::size_t offset) {
  if (offset < file.size() && file[offset] == '&') {
    offset = file.find_first_not_of(" \t\r\n", file.find_first_of(" \t\r\n", offset));
  }
  if (offset >= file.size()) return file.size();
  if (file[offset] == '|' || file[offset] == '>')
    return std::min(file.find('\n', offset), file.size());
  return file[offset] == '"' || file[offset] == '\'' ? offset + 1 : offset;
}

/// The offset in `file` of the snippet's character at `index`, or of the last visible one before
/// it. YAML only takes characters out, so each visible one is the next of its kind in the file.
std::size_t align(std::string_view file, const Snippet& snippet, std::size_t index) {
  std::size_t found = kNowhere;
  std::size_t next = skip_introduction(file, scalar_start(file, snippet));
  for (const char character : std::string_view(snippet.text).substr(0, index + 1)) {
    if (std::isspace(static_cast<unsigned char>(character)) != 0) continue;
    found = file.find(character, next);
    if (found == kNowhere) break;
    next = found + 1;
  }
  return found;
}

/// For a span of a snippet that was put together.
Span as_written(const Span& span) {
  const auto piece_at = [&](std::size_t offset) -> const Piece& {
    return *std::prev(std::ranges::upper_bound(span.snippet->pieces, offset, {}, &Piece::begin));
  };
  const Piece& first = piece_at(span.begin);
  const Piece& last = piece_at(std::max(span.end, span.begin + 1) - 1);
  const std::size_t begin = first.text.begin + span.begin - first.begin;
  const std::size_t end = last.text.begin + span.end - last.begin;
  if (&first == &last && first.text.snippet->file == span.snippet->file)
    return {first.text.snippet, begin, end};
  return {first.place.snippet,
          first.text.snippet == first.place.snippet ? begin : first.place.begin,
          last.text.snippet == last.place.snippet ? end : last.place.end};
}

}  // namespace

Span Span::whole(Snippet snippet) {
  const std::size_t size = snippet.text.size();
  return {std::make_shared<Snippet>(std::move(snippet)), 0, size};
}

Span Span::of_text(std::string origin, std::string text) {
  return whole({.file = std::make_shared<SourceFile>(SourceFile{std::move(origin), text}),
                .text = std::move(text)});
}

Diagnostic locate(const Span& span, std::string message, Severity severity) {
  const Snippet& snippet = *span.snippet;
  if (!snippet.pieces.empty()) return locate(as_written(span), std::move(message), severity);
  std::string_view file = snippet.file->text;
  // In UTF-16, only yaml-cpp can read the lines, so the place is where it says the scalar starts.
  if (file.substr(0, 4).find('\0') != kNowhere)
    return {severity, std::move(message), snippet.file->name, snippet.line + 1, snippet.column + 1};
  if (file.starts_with(kByteOrderMark)) file.remove_prefix(kByteOrderMark.size());
  std::size_t first = align(file, snippet, span.begin);
  if (first == kNowhere) first = scalar_start(file, snippet);
  const std::size_t last = span.end > span.begin ? align(file, snippet, span.end - 1) : first;

  const std::size_t line_start = file.substr(0, first).rfind('\n') + 1;
  const std::size_t line_end = std::min(file.find_first_of("\r\n", first), file.size());
  const std::size_t end = last == kNowhere ? first : std::min(last + 1, line_end);
  const std::string_view line = file.substr(line_start, line_end - line_start);
  return {
      .severity = severity,
      .message = std::move(message),
      .file = snippet.file->name,
      .line = static_cast<int>(std::ranges::count(file.substr(0, first), '\n')) + 1,
      .column = static_cast<int>(count_characters(file.substr(line_start, first - line_start))) + 1,
      .length = static_cast<int>(count_characters(file.substr(first, end - first))),
      .source_line = std::string(line.size() <= kLongestShownLine ? line : "")};
}

void Diagnostics::add(Diagnostic diagnostic) {
  if (diagnostic.severity == Severity::Error) ++error_count_;
  // A named pattern is compiled again at each use, and reports its mistakes each time.
  if (std::ranges::count(all_, diagnostic) == 0) all_.push_back(std::move(diagnostic));
  if (error_count_ <= kMostErrors && all_.size() <= kMostDiagnostics) return;
  all_.push_back({.message = error_count_ > kMostErrors
                                 ? fmt::format("stopping after {} errors", kMostErrors)
                                 : fmt::format("stopping after {} warnings", kMostDiagnostics)});
  ++error_count_;
  std::move(*this).finish();
}

std::vector<Diagnostic> Diagnostics::finish() && {
  std::map<std::string, std::size_t> file_order;
  for (const Diagnostic& diagnostic : all_)
    file_order.try_emplace(diagnostic.file, file_order.size());
  std::ranges::stable_sort(all_, {}, [&](const Diagnostic& diagnostic) {
    return std::tuple(file_order[diagnostic.file], diagnostic.line, diagnostic.column);
  });
  if (error_count_ > 0) throw Error(std::move(all_));
  return std::move(all_);
}

}  // namespace regraft::matcher
