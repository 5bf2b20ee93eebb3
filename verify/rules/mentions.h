// What a rule's text names. A rule that is wrong is most often wrong at one of these.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/edit/rule.h"

namespace regraft::verify {

/// From the pattern, the guards and the rewrite, with the named patterns, functions and parameters
/// that they use. Each list is sorted, and has no item twice.
struct Mentions {
  std::vector<double> numbers;  ///< Finite, and without their signs.
  std::vector<ir::DType> dtypes;
  std::vector<std::string> words;
  std::vector<std::string> ops;  ///< Of ONNX's own domain.
  std::vector<std::vector<matcher::OpName>> classes;
  std::vector<std::pair<matcher::OpName, std::string>> keywords;
};

/// Empty for a built-in rule that was not loaded from its text.
Mentions mentions_of(const engine::Rule& rule);

}  // namespace regraft::verify
