#include "analysis/rehearsal.h"

#include <algorithm>
#include <array>

#include "analysis/op_traits.h"
#include "support/isolated.h"

namespace regraft::analysis {
namespace {

/// These check their operands, as do the elementwise ops.
constexpr auto kWellTried = std::to_array<std::string_view>(
    {"Concat",    "ConstantOfShape", "Expand",    "Flatten",    "Gather",    "MatMul",   "Range",
     "ReduceMax", "ReduceMean",      "ReduceMin", "ReduceProd", "ReduceSum", "Reshape",  "Shape",
     "Size",      "Slice",           "Split",     "Squeeze",    "Transpose", "Unsqueeze"});

}  // namespace

bool is_safe_to_run(const ir::Node& node, std::string_view model, const Session::Feeds& feeds) {
  if (is_elementwise_in(node, 0) || std::ranges::count(kWellTried, node.op->type) > 0) return true;
  const auto rehearse = [&](Report report) {
    try {
      Session(model).run(feeds);
      report("");
    } catch (const RuntimeError&) {  // NOLINT(bugprone-empty-catch): no report means no.
    }
  };
  return !run_isolated(rehearse).empty();
}

}  // namespace regraft::analysis
