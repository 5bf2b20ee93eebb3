#include "engine/driver/worklist.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace regraft::engine {
namespace {

constexpr int kNotQueued = -1;

int width_class(const ir::Node& node) {
  constexpr std::size_t kFewOperands = 32;
  return std::bit_width((node.inputs.size() + node.outputs.size()) / kFewOperands);
}

}  // namespace

void Worklist::push(const ir::Node& node, int reach) {
  if (!node.op || !node.graph) return;
  if (node.id >= reaches_.size()) reaches_.resize(node.id + 1, kNotQueued);
  if (reaches_[node.id] == kNotQueued) {
    const Entry entry{width_class(node), node.graph->id, node.order, node.id, &node};
    rising_.empty() || rising_.back() < entry ? rising_.push_back(entry) : others_.push(entry);
  }
  reaches_[node.id] = std::max(reaches_[node.id], reach);
}

std::optional<Worklist::Item> Worklist::pop() {
  while (!rising_.empty() || !others_.empty()) {
    const bool is_rising = others_.empty() || (!rising_.empty() && rising_.front() < others_.top());
    const ir::Node* node = (is_rising ? rising_.front() : others_.top()).node;
    is_rising ? rising_.pop_front() : others_.pop();
    const int reach = std::exchange(reaches_[node->id], kNotQueued);
    if (node->graph) return Item{node, reach};
  }
  return std::nullopt;
}

}  // namespace regraft::engine
