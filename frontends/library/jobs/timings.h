// Where a command's time went, for `--timings`.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "frontends/library/jobs/json.h"
#include "regraft/regraft.h"

namespace regraft::frontend {

struct Timings {
  /// Ends a step, which began when the one before it ended.
  void end_step(std::string name);

  std::vector<std::pair<std::string, double>> steps;  ///< In seconds.
  std::vector<Audit::StageTime> stages;               ///< Of the step `rewrite`.
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

Json to_json(const Timings& timings);
std::string to_text(const Timings& timings);

}  // namespace regraft::frontend
