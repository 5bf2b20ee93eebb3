// What the rank analysis of `dla-cleanup` costs, and the whole target with it, on each model given
// and against the first.
//
// usage: bench-rank-analysis MODEL...

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "engine/driver/driver.h"
#include "engine/load/loader.h"
#include "engine/passes/dla/rank_tolerance.h"
#include "graph/io/load.h"

namespace regraft {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

std::size_t heap_in_use() {
  const auto heap = mallinfo();  // The C library that we build for has no mallinfo2.
  return static_cast<unsigned>(heap.uordblks) + static_cast<unsigned>(heap.hblkhd);
}

/// Each time is the best of several runs.
struct Cost {
  double analysis = 1e30, target = 1e30;
  std::size_t bytes = 0;
};

Cost measure(const char* path, const engine::Target& target) {
  constexpr int kAnalysisRuns = 50, kTargetRuns = 5;
  Cost cost;
  const ir::Model model = ir::load_model(path);
  const analysis::Facts facts(model);
  for (int run = 0; run < kAnalysisRuns; ++run) {
    const std::size_t before = heap_in_use();
    const Clock::time_point start = Clock::now();
    const analysis::RankTolerance tolerance(model, facts);
    cost.analysis = std::min(cost.analysis, milliseconds_since(start));
    cost.bytes = std::max(cost.bytes, std::max(heap_in_use(), before) - before);
  }
  for (int run = 0; run < kTargetRuns; ++run) {
    ir::Model rewritten = ir::load_model(path);
    const Clock::time_point start = Clock::now();
    engine::run_target(rewritten, target, {.detailed_audit = false});
    cost.target = std::min(cost.target, milliseconds_since(start));
  }
  return cost;
}

}  // namespace
}  // namespace regraft

int main(int argc, char** argv) try {
  const regraft::engine::Target target = regraft::engine::load_target("dla-cleanup", {});
  std::optional<regraft::Cost> first;
  for (const char* path : std::span(argv, argc).subspan(1)) {
    const regraft::Cost cost = regraft::measure(path, target);
    if (!first) first = cost;
    fmt::print("{}: analysis {:.3f} ms ({:.1f}x) and {} bytes; whole target {:.1f} ms ({:.1f}x)\n",
               path, cost.analysis, cost.analysis / first->analysis, cost.bytes, cost.target,
               cost.target / first->target);
  }
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
