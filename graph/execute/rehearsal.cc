#include "graph/execute/rehearsal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "graph/ops/op_traits.h"
#include "graph/platform/isolated.h"

namespace regraft::analysis {
namespace {

/// These check their operands, as do the elementwise ops.
constexpr auto kWellTried = std::to_array<std::string_view>(
    {"Concat",    "ConstantOfShape", "Expand",    "Flatten",    "Gather",    "MatMul",   "Range",
     "ReduceMax", "ReduceMean",      "ReduceMin", "ReduceProd", "ReduceSum", "Reshape",  "Shape",
     "Size",      "Slice",           "Split",     "Squeeze",    "Transpose", "Unsqueeze"});

/// The model, with the shape and the start of each operand.
std::string describe_run(std::string model, const Session::Feeds& feeds) {
  constexpr std::uint64_t kSample = 256;
  for (const auto& [name, tensor] : feeds) {
    model += fmt::format("{} {}", tensor->dims,
                         tensor->payload.read(0, std::min(kSample, tensor->payload.size())));
  }
  return model;
}

}  // namespace

bool Rehearsals::is_safe_to_run(const ir::Node& node, const std::string& model,
                                const Session::Feeds& feeds) {
  if (is_elementwise_in(node, 0) || std::ranges::count(kWellTried, node.op->type) > 0) return true;
  const auto rehearse = [&](Report report) {
    try {
      Session(model).run(feeds);
      report("");
    } catch (const RuntimeError&) {  // NOLINT(bugprone-empty-catch): no report means no.
    }
  };
  std::string run = describe_run(model, feeds);
  if (!failed_.contains(run) && !run_isolated(rehearse).empty()) return true;
  failed_.insert(std::move(run));
  return false;
}

}  // namespace regraft::analysis
