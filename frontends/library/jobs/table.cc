#include "frontends/library/jobs/table.h"

#include <algorithm>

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

}  // namespace regraft::frontend
