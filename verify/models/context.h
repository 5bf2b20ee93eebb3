// What the steps of one comparison share: a worker process, and a budget of time and memory.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "graph/execute/worker.h"
#include "regraft/compare.h"
#include "verify/models/meanings.h"

namespace regraft::verify {

/// Thrown from any wait once the time that the user has allowed is used up.
struct OutOfTime {};

/// With limits that full-size models stay within, unless the user has set others.
analysis::Worker worker_for(const CompareOptions& options);

class Context {
 public:
  Context(const CompareOptions& options, std::uint64_t model_size);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Their `on_wait` is `poll`, so whatever they are passed to keeps to the budget.
  const CompareOptions& options() const { return options_; }
  analysis::Worker& worker() { return worker_; }
  Meanings& meanings() { return meanings_; }
  /// The budget of memory.
  double bytes() const { return bytes_; }
  /// How much of the budget of time is gone. It may pass 1, unless the user has set the budget.
  double time_used() const;

  /// Some runs are left out, to keep to the budget.
  void note_omission() { has_omitted_ = true; }
  bool has_omitted() const { return has_omitted_; }
  /// A simulation has taken the place of a model in bfloat16.
  void note_simulation() { has_simulated_ = true; }
  bool has_simulated() const { return has_simulated_; }

  /// Tells the user.
  void begin(std::string_view doing);
  /// What the latest `begin` has said.
  const std::string& doing() const { return doing_; }
  /// Lets the caller interrupt, and throws `OutOfTime`. The worker calls it by itself.
  void poll() const;

  /// For work that a verdict can do without. Ends it, and with it all sessions, when `time_used`
  /// reaches `share`, and then returns false.
  bool until(double share, absl::FunctionRef<void()> work);

 private:
  CompareOptions options_;
  std::function<void()> on_wait_;  ///< The caller's.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double seconds_, bytes_;
  std::optional<double> last_share_;
  std::string doing_;
  bool has_omitted_ = false, has_simulated_ = false;
  analysis::Worker worker_;
  Meanings meanings_{worker_};
};

}  // namespace regraft::verify
