// Tells a run that will never end from one that is only long.
//
// The model's nodes are of generation 0. A firing's new nodes are one generation after the oldest
// node that it used up, or of the same if it made the graph smaller. Useful work keeps meeting old
// nodes or shrinking the graph; rules that undo or feed each other work only on their own results.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/edit/listener.h"

namespace regraft::engine {

class TerminationCheck final : public Listener {
 public:
  explicit TerminationCheck(const ir::Model& model);

  /// Throws an `Error` that names the rules at fault once generations or the graph's size pass
  /// their limits, which grow with the model. If all of those are built in, it stops them instead,
  /// and warns. `author` must outlive this.
  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;
  bool has_stopped(const Author& author) const { return stopped_.contains(&author); }

 private:
  struct Firing {
    const Author* author;
    std::uint32_t parent;  ///< The firing that made the oldest node that this one used up.
    std::uint32_t generation;
    std::int64_t size;  ///< The count of nodes and their inputs after it.
  };

  std::uint32_t origin(const ir::Node& node) const {
    return node.id < origins_.size() ? origins_[node.id] : 0;
  }
  std::string stop_culprits();

  std::string model_name_;
  std::int64_t most_generations_ = 0, largest_size_ = 0;
  std::set<const Author*> stopped_;
  std::vector<Firing> firings_;         ///< The first stands for the reading of the model.
  std::vector<std::uint32_t> origins_;  ///< The firing that made each node.
};

}  // namespace regraft::engine
