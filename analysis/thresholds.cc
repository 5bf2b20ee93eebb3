#include "analysis/thresholds.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "analysis/op_traits.h"

namespace regraft::analysis {
namespace {

constexpr auto kSteps = std::to_array<std::string_view>(
    {"Ceil", "Floor", "Mod", "Range", "Resize", "Round", "Shrink", "Sign", "ThresholdedRelu"});

constexpr auto kMoves =
    std::to_array<std::string_view>({"Concat", "Expand", "Flatten", "Gather", "Reshape", "Slice",
                                     "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"});

}  // namespace

bool is_thresholded(const ir::Value& value, const Facts& facts) {
  constexpr std::size_t kMostUses = 256;
  std::vector<const ir::Value*> reached{&value};
  std::size_t use_count = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [node, input] : reached[next]->uses) {
      if (++use_count > kMostUses) return false;
      if (!node->op || (node->is("Resize") && input == 0)) continue;
      if (node->is_one_of(kSteps)) return true;
      if (!is_elementwise_in(*node, input) && !node->is_one_of(kMoves)) continue;
      for (const ir::Value* output : node->outputs) {
        if (!output || std::ranges::count(reached, output) > 0) continue;
        if (!ir::is_float(facts.of(*output).type.dtype)) return true;
        reached.push_back(output);
      }
    }
  }
  return false;
}

}  // namespace regraft::analysis
