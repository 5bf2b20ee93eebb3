#include "verify/models/context.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "graph/platform/system.h"

namespace regraft::verify {
namespace {

constexpr double kMib = 1U << 20U;

analysis::Limits worker_limits(const CompareOptions& options) {
  // The work that a model does goes roughly with its weights and its inputs.
  constexpr double kSeconds = 60, kSecondsPerMib = 10;
  analysis::Limits limits{.seconds = options.time_limit.value_or(kSeconds),
                          .seconds_per_mib = options.time_limit ? 0 : kSecondsPerMib,
                          .bytes = total_memory()};
  if (options.memory_budget) {
    // The rest is for the tensors that this process keeps.
    constexpr double kWorkersShare = 0.8;
    limits.bytes = static_cast<std::uint64_t>(
        std::min(*options.memory_budget * kMib * kWorkersShare, static_cast<double>(limits.bytes)));
    limits.copies = 0;
  }
  return limits;
}

}  // namespace

analysis::Worker worker_for(const CompareOptions& options) {
  return {worker_limits(options), options.on_wait, options.runtime.custom_ops};
}

Context::Context(const CompareOptions& options, std::uint64_t model_size)
    : options_(options),
      on_wait_(std::exchange(options_.on_wait, [this] { poll(); })),
      seconds_(options.time_budget.value_or(30)),
      bytes_(options.memory_budget.value_or((3 * static_cast<double>(model_size) / kMib) + 1024) *
             kMib),
      last_share_(options.time_budget ? std::optional(1.0) : std::nullopt),
      worker_(worker_for(options_)) {}

double Context::time_used() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() /
         seconds_;
}

void Context::begin(std::string_view doing) {
  doing_ = doing;
  if (options_.on_progress) options_.on_progress(doing);
  poll();
}

void Context::poll() const {
  if (on_wait_) on_wait_();
  if (last_share_ && time_used() > *last_share_) throw OutOfTime();
}

bool Context::until(double share, absl::FunctionRef<void()> work) try {
  const std::optional<double> before =
      std::exchange(last_share_, std::min(share, last_share_.value_or(share)));
  const absl::Cleanup restore = [&] { last_share_ = before; };
  work();
  return true;
} catch (const OutOfTime&) {
  return false;
}

}  // namespace regraft::verify
