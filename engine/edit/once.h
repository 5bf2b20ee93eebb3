// What each rule with `once: true` has made, and whatever other firings have made of that. The rule
// is tried at none of it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/edit/commit.h"
#include "engine/edit/rule.h"

namespace regraft::engine {

class OnceTracker {
 public:
  /// `author` must outlive this.
  void record(const Author& author, const Outcome& outcome);
  bool includes(const Author& author, const ir::Node& node) const;

 private:
  absl::flat_hash_map<const Author*, absl::flat_hash_set<const ir::Node*>> nodes_;
};

}  // namespace regraft::engine
