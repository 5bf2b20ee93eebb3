// The nodes at which no rule of a stage matched, each with the values that the matcher looked at.
// Until one of those changes, no rule can match there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/facts/revisions.h"

namespace regraft::engine {

class IdleNodes {
 public:
  void add(const ir::Node& node, std::span<const ir::Value* const> seen,
           const analysis::Revisions& revisions) {
    if (node.id >= entries_.size()) entries_.resize(node.id + 1);
    Entry& entry = entries_[node.id];
    if (seen.size() > entry.count) {
      entry.first = seen_.size();
      seen_.resize(seen_.size() + seen.size());
    }
    std::ranges::copy(seen, seen_.begin() + entry.first);
    entry.count = seen.size();
    entry.time = revisions.now();
  }

  bool contains(const ir::Node& node, const analysis::Revisions& revisions) const {
    if (node.id >= entries_.size()) return false;
    const Entry& entry = entries_[node.id];
    return !revisions.has_changed(node, entry.time) &&
           std::ranges::none_of(
               std::span(seen_).subspan(entry.first, entry.count),
               [&](const ir::Value* value) { return revisions.has_changed(*value, entry.time); });
  }

 private:
  struct Entry {
    analysis::Revisions::Time time = 0;
    std::uint32_t first = 0, count = 0;  ///< In `seen_`.
  };

  std::vector<Entry> entries_;  ///< By node id.
  std::vector<const ir::Value*> seen_;
};

}  // namespace regraft::engine
