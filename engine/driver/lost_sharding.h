// Notices the nodes whose sharding specs go with them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "engine/edit/editor.h"
#include "graph/io/sharding.h"
#include "graph/support/text.h"

namespace regraft::engine {

class LostSharding final : public Listener {
 public:
  void fired(const Author& author, const Outcome& outcome, Editor& /*editor*/) override {
    const auto removed = std::ranges::count_if(outcome.removed, is_sharded);
    const auto lost = removed == 0 ? 0 : removed - std::ranges::count_if(outcome.added, is_sharded);
    if (lost <= 0) return;
    if (count_ == 0) {
      first_ = fmt::format("'{}' removed {}", author.id,
                           ir::describe(**std::ranges::find_if(outcome.removed, is_sharded)));
    }
    count_ += lost;
  }

  void warn(Editor& editor) const {
    if (count_ == 0) return;
    editor.warn(fmt::format("the sharding specs of {} are dropped, first where {}",
                            counted(count_, "node"), first_));
  }

 private:
  static bool is_sharded(const ir::Node* node) {
    return !node->kept.empty() && !ir::device_configurations(*node).empty();
  }

  std::size_t count_ = 0;
  std::string first_;
};

}  // namespace regraft::engine
