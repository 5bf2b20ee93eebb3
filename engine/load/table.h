// The `for:` of a rule or of an entry of `supports`: a table, whose cells fill in each `$name`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/yaml/yaml.h"
#include "matcher/compile/definitions.h"

namespace regraft::engine {

class Row {
 public:
  /// The one row of what has no table. It fills in nothing.
  Row() = default;
  /// The text that it fills in counts among the parts of `file`.
  Row(const Yaml& cells, const matcher::Definitions& file);

  /// The result still knows where each part of it is written. A `$name` that the row lacks is an
  /// error, and stays.
  Span fill(const Span& text) const { return splice(text, /*is_prose=*/false); }
  matcher::PatternText fill(matcher::PatternText text) const;
  /// For a sentence, which needs no brackets.
  std::string fill_prose(const Span& text) const {
    return std::string(splice(text, /*is_prose=*/true).text());
  }

 private:
  Span splice(const Span& text, bool is_prose) const;

  struct Cell {
    Span text;
    bool is_operation;  ///< Then it needs brackets, to stay one operand.
  };

  Yaml yaml_;
  const matcher::Definitions* file_ = nullptr;
  std::map<std::string, Cell, std::less<>> cells_;
};

/// At least one row, also if there is no table.
std::vector<Row> read_table(const Yaml& table, const matcher::Definitions& file);

}  // namespace regraft::engine
