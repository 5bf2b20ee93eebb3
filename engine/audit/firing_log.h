// What verifying a run needs to know of it, whether its audit is detailed or not.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/edit/listener.h"

namespace regraft::engine {

struct FiringLog final : Listener {
  /// The loosest of all firings.
  Fidelity fidelity = Fidelity::Exact;
  /// The reason for the latest refusal, and for the latest that was a `Mistake`.
  std::string refusal, mistake;
  std::vector<RequestedChange> requested_changes;

  // Of the latest firing. A node has the same id in every run of one target on one model.
  Author author;
  std::vector<std::uint32_t> superseded, removed;

  void change_requested(const RequestedChange& change) override {
    requested_changes.push_back(change);
  }

  void refused(const Author& /*author*/, const Edit& /*edit*/, const ir::Node* /*node*/,
               const Refusal& reason) override {
    refusal = reason.what();
    if (dynamic_cast<const Mistake*>(&reason)) mistake = refusal;
  }

  void fired(const Author& by, const Outcome& outcome, Editor& /*editor*/) override {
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
