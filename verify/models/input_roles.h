// What values a model expects in an input, judged by what it does with them.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/facts/facts.h"

namespace regraft::verify {

struct InputRole {
  bool is_mask = false;
  /// It counts or divides, so it is small, and more than 0.
  bool is_count = false;
  /// It picks among this many.
  std::optional<std::int64_t> index_limit;
};

InputRole role_of(const ir::Value& input, const analysis::Facts& facts);

}  // namespace regraft::verify
