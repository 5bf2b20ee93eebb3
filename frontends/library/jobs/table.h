// Text in columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace regraft::frontend {

using Table = std::vector<std::vector<std::string>>;

/// `alignment` has a `<` or a `>` for each column. Control characters in cells are escaped.
std::string to_text(const Table& rows, std::string_view alignment);

/// With control characters escaped, and a line feed.
std::string line_of(std::string_view text);

/// As a shell reads it back.
std::string shell_word(const std::string& word);

}  // namespace regraft::frontend
