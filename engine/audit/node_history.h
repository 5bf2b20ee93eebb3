// Which nodes descend from which, over a whole run.
//
// A firing is the unit: all that it adds descends from all that it removes. A chain also goes
// on through an initializer that nodes were folded into, and that a later firing used up.
#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "engine/audit/audit_file.h"

namespace regraft::report {

class NodeHistory {
 public:
  /// The span of the run for which a node or an initializer was in the model.
  struct Life {
    static constexpr std::size_t kNoStep = 0;

    const Node* node = nullptr;  ///< Null for an initializer.
    std::string_view initializer;
    std::size_t added_at = kNoStep, removed_at = kNoStep;

    bool is_in_input() const { return added_at == kNoStep; }
    bool is_in_output() const { return removed_at == kNoStep; }
  };

  /// `audit` must outlive this.
  explicit NodeHistory(const AuditFile& audit);

  /// Every node that there ever was, by id: so the input's come first.
  std::vector<Life> nodes() const;
  AuditExcerpt::History history(const Life& life) const;

 private:
  /// Indices of `lives_`.
  struct Step {
    std::vector<std::size_t> removed, added;
  };
  /// A way through time: from a life to a step, and from a step to further lives.
  struct Direction {
    std::size_t Life::* step;
    std::vector<std::size_t> Step::* lives;
  };

  /// The lives at which the way from `start` ends: the input's, or the output's. The steps on the
  /// way are added to `steps`.
  std::vector<Life> follow(const Life& start, Direction direction,
                           std::set<std::size_t>& steps) const;

  std::vector<Life> lives_;
  std::vector<Step> steps_;
};

}  // namespace regraft::report
