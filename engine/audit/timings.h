// Where a run's time goes: by stage, and within each by rule and pass.
#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <map>
#include <string>

#include "engine/edit/rule.h"

namespace regraft::engine {

/// What a stage has done. Unlike its time, this is the same in every run.
struct Work {
  std::size_t visits = 0;     ///< Of a node, to try rules there.
  std::size_t questions = 0;  ///< That decision trees asked.
  std::size_t attempts = 0;   ///< To match one rule at one node.
  std::size_t steps = 0;      ///< Of patterns and guards.
  std::size_t inferences = 0, firings = 0;
};

class Timings {
 public:
  using Clock = std::chrono::steady_clock;

  struct OfStage {
    std::string name;
    Clock::duration total{};  ///< More than its authors' sum: inference is none of theirs.
    /// By id. A rule's time includes its matches that failed.
    std::map<std::string, Clock::duration> authors;
    Work work;
  };

  /// Adds the time for which it lives to a total. With no total, it never reads the clock.
  class [[nodiscard]] Lap {
   public:
    explicit Lap(Clock::duration* total) : total_(total) {
      if (total_) start_ = Clock::now();
    }
    Lap(const Lap&) = delete;
    Lap& operator=(const Lap&) = delete;
    ~Lap() {
      if (total_) *total_ += Clock::now() - start_;
    }

   private:
    Clock::duration* total_;
    Clock::time_point start_;
  };

  /// Until this is called, nothing is measured.
  void enable() { is_enabled_ = true; }

  Lap time_stage(const std::string& name) {
    return Lap(is_enabled_ ? &stages_.emplace_back(name).total : nullptr);
  }
  // These count for the stage that began last.
  Lap time(const Author& author) {
    return Lap(is_enabled_ ? &stages_.back().authors[author.id] : nullptr);
  }
  void record(const Work& work) {
    if (is_enabled_) stages_.back().work = work;
  }

  /// In the order in which they ran.
  const std::deque<OfStage>& stages() const { return stages_; }

 private:
  bool is_enabled_ = false;
  std::deque<OfStage> stages_;
};

}  // namespace regraft::engine
