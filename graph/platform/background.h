// Work on a second thread.
#pragma once

#include <future>
#include <utility>

#include "graph/platform/signals.h"

namespace regraft {

/// Starts `work` on a thread that takes no signal meant for the caller. If no thread is to be had,
/// it is done when its result is asked for.
template <typename Work>
auto in_background(Work work) {
  const HeldSignals inherited;
  return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

}  // namespace regraft
