// The order in which a trace is run.
#pragma once

#include <vector>

#include "verify/regions/trace.h"

namespace regraft::verify {

/// Some nodes that run in one session, or one other instruction.
struct Step {
  std::vector<const Trace::Instruction*> instructions;
  /// The slots that it needs, and those of its own that later steps do.
  std::vector<Trace::Slot> reads, writes;
  /// No later step needs these.
  std::vector<Trace::Slot> releases;
};

/// The steps of each scope. They leave out what no check depends on, nor, `with_branches`, the
/// choice of a branch. A region runs as soon as its edges are there, so few tensors are held at
/// once.
std::vector<std::vector<Step>> schedule(const Trace& trace, bool with_branches);

}  // namespace regraft::verify
