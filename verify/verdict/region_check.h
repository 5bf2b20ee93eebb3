// Compares the regions of a run's firings.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "verify/models/reference.h"
#include "verify/models/replay.h"
#include "verify/regions/trace.h"

namespace regraft::verify {

/// One from the start, and one from each requested change of the interface, if any firing follows.
std::vector<Trace> record_traces(const Replay& run, Meanings& meanings);

/// A rule's `tolerance`, if it states one.
std::optional<double> stated_tolerance(const std::string& id, const engine::Target& target);

struct RegionCheck {
  struct Flaw {
    Trace::Region region;
    std::string reason;
  };

  /// Runs the trace on the required runs and on those in `suspects`, and on the others as far as
  /// the budget goes. It stops at the first run with a difference.
  void add(Context& context, const Trace& trace, std::span<const Reference::Run> runs,
           const OutputCheck& suspects, const engine::Target& target);

  // Each is the first of its kind.
  std::optional<Flaw> difference;
  std::optional<Flaw> failure;  ///< Its new nodes fail, where the new model does.
  std::optional<Flaw> unreached;
  /// The runtime cannot run these by themselves.
  std::vector<Trace::Region> not_run;
  /// Also has the steps in graphs that cannot run.
  std::set<std::size_t> unexercised;
};

}  // namespace regraft::verify
