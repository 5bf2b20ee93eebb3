// What verifying a run needs to know of it, whether its audit is detailed or not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/edit/commit.h"
#include "engine/edit/requested_change.h"
#include "engine/edit/rule.h"

namespace regraft::engine {

struct FiringLog {
  /// The furthest that any firing goes.
  Fidelity fidelity = Fidelity::Exact;
  /// The reason for the latest refusal, and for the latest that was a `Mistake`.
  std::string refusal, mistake;
  std::vector<RequestedChange> requested_changes;

  // Of the latest firing. A node has the same id in every run of one target on one model.
  Author author;
  std::vector<std::uint32_t> superseded, removed;

  void follow(const Author& by, const Outcome& outcome) {
    const auto keep_ids = [](const std::vector<const ir::Node*>& nodes, auto& ids) {
      ids.clear();
      for (const ir::Node* node : nodes) ids.push_back(node->id);
    };
    fidelity = std::max(fidelity, by.fidelity);
    author = by;
    keep_ids(outcome.superseded, superseded);
    keep_ids(outcome.removed, removed);
  }
};

}  // namespace regraft::engine
