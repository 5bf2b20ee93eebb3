#include "graph/execute/rehearsal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/ops/op_info.h"
#include "graph/platform/isolated.h"

namespace regraft::analysis {
namespace {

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
  if (ops::is_elementwise_in(node, 0) || ops::has(node, ops::kChecksOperands)) return true;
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
