// The sizes and values at which a model behaves in another way, read off its constants.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "graph/facts/facts.h"

namespace regraft::verify {

struct Hints {
  /// The numbers that sizes are compared with or divided by, and the lengths of tables that sizes
  /// index.
  std::set<std::int64_t> sizes;
  /// Those that divide a size as a float.
  std::set<std::int64_t> divisors;
  /// Those that the condition of an If may depend on.
  std::set<std::int64_t> branch_sizes;
  /// The lengths of the constants that are added to a sequence, as position embeddings are.
  std::set<std::int64_t> table_lengths;
  /// For each input whose elements the condition of an If reads, the numbers that it meets there.
  std::map<std::string, std::set<double>> modes;
};

Hints hints_of(const ir::Model& model, const analysis::Facts& facts);

}  // namespace regraft::verify
