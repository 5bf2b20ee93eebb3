// The lists and maps that parameters hold, as YAML and JSON write them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/yaml/yaml.h"
#include "matcher/syntax/datum.h"

namespace regraft::engine {

/// A list or a map of a file, on one line. Mistakes go to the file's diagnostics.
std::string flow_text_of(const Yaml& yaml);

// Each throws `Error`.

/// Reads YAML in brackets or braces, which JSON is too.
matcher::Datum parse_flow_text(std::string_view text);
matcher::Datum read_json_file(const std::filesystem::path& path);

}  // namespace regraft::engine
