#include "frontends/library/jobs/table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "graph/support/text.h"

namespace regraft::frontend {

std::string to_text(const Table& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], count_characters(printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - count_characters(cell), ' ');
      line += (i == 0 ? "" : "  ") + (alignment[i] == '<' ? cell + padding : padding + cell);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n";
  }
  return text;
}

std::string line_of(std::string_view text) { return printable(text) + "\n"; }

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char each) {
    return absl::ascii_isalnum(each) || std::string_view("-_=,./:").find(each) != std::string::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  if constexpr (std::filesystem::path::preferred_separator == '\\') {
    // The two shells of Windows escape in different ways, so what needs that is not shown.
    std::string harmless = word;
    RE2::GlobalReplace(&harmless, R"(["$`%!\x{201C}-\x{201E}]|\\$)", "?");
    return fmt::format("\"{}\"", harmless);
  }
  return fmt::format("'{}'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}));
}

}  // namespace regraft::frontend
