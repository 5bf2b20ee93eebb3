// Results go to standard output, and diagnostics to standard error.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/error.h"

namespace regraft::cli {

using Json = nlohmann::ordered_json;
using Table = std::vector<std::vector<std::string>>;

/// Control characters are escaped.
void print_line(std::string_view line);
void print_json(const Json& json);
void print_diagnostics(const std::vector<Diagnostic>& diagnostics);

/// `alignment` has a `<` or a `>` for each column. Control characters in cells are escaped.
void print_table(const Table& rows, std::string_view alignment);

}  // namespace regraft::cli
