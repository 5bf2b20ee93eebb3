// Results as `--json` prints them. The Python package reads the same.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "regraft/compare.h"
#include "regraft/explain.h"
#include "regraft/info.h"

namespace regraft::frontend {

using Json = nlohmann::ordered_json;

/// In ASCII. Bytes that are no UTF-8 become U+FFFD.
std::string to_text(const Json& json);

Json text_or_null(const std::string& text);

Json to_json(const Root& root);
Json to_json(const Comparison& comparison);
Json to_json(const SearchResult& result);
Json to_json(const Question& question, const Explanation& explanation);
Json to_json(const std::filesystem::path& path, const ModelInfo& model,
             const std::optional<std::vector<TensorInfo>>& tensors);

std::uint64_t total_weight_bytes(const ModelInfo& model);

}  // namespace regraft::frontend
