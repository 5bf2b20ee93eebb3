// The nodes that are still to be looked at, the earliest first: so facts are refreshed before they
// are read, and a chain collapses in one sweep. A node with many inputs or outputs waits for the
// narrower ones, or it would be gone through again after a firing at each of its neighbours.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include "graph/ir/graph.h"

namespace regraft::engine {

class Worklist {
 public:
  struct Item {
    const ir::Node* node;
    int reach;  ///< How many steps of its users are to be looked at too.
  };

  void push(const ir::Node& node, int reach);
  std::optional<Item> pop();

 private:
  struct Entry {
    int width_class;
    std::uint32_t graph;
    std::uint64_t order;
    std::uint32_t id;
    const ir::Node* node;
    auto operator<=>(const Entry&) const = default;
  };

  /// A sweep pushes most nodes in order, and those need no heap.
  std::deque<Entry> rising_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> others_;
  std::vector<int> reaches_;  ///< By node id.
};

}  // namespace regraft::engine
