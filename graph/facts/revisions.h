// When each part of a graph last changed, so that work on the other parts need not be done again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "graph/ir/graph.h"

namespace regraft::analysis {

/// A node changes with its place, its inputs and their facts, and its outputs' uses and facts. A
/// value changes with the node that makes it, or if none does, with its uses and its fact.
class Revisions {
 public:
  /// Everything has changed since time 0.
  using Time = std::uint32_t;

  Time now() const { return now_; }

  void touch(const ir::Node& node) {
    if (node.op) stamp(nodes_, node.id);
  }
  void touch(const ir::Value& value) {
    value.producer ? touch(*value.producer) : stamp(values_, value.id);
  }
  void touch_all() { all_ = ++now_; }

  bool has_changed(const ir::Node& node, Time since) const { return at(nodes_, node.id) > since; }
  bool has_changed(const ir::Value& value, Time since) const {
    return value.producer ? has_changed(*value.producer, since) : at(values_, value.id) > since;
  }

 private:
  void stamp(std::vector<Time>& times, std::uint32_t id) {
    if (id >= times.size()) times.resize(id + 1);
    times[id] = ++now_;
  }
  Time at(const std::vector<Time>& times, std::uint32_t id) const {
    return id < times.size() ? std::max(times[id], all_) : all_;
  }

  Time now_ = 1, all_ = 1;
  std::vector<Time> nodes_, values_;  ///< By id.
};

}  // namespace regraft::analysis
