// What each rule with `once: true` has made, and whatever other firings have made of that. The rule
// is tried at none of it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/edit/listener.h"

namespace regraft::engine {

/// Authors must outlive it.
class OnceTracker final : public Listener {
 public:
  bool permits(const Author& author, const Edit& edit) const override;
  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;

  bool includes(const Author& author, const ir::Node& node) const;

 private:
  absl::flat_hash_map<const Author*, absl::flat_hash_set<const ir::Node*>> nodes_;
};

}  // namespace regraft::engine
