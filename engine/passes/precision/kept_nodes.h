// The nodes that `keep_float32` names, and whatever rewrites make of them before the conversion.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <re2/re2.h>

#include <memory>
#include <set>
#include <span>
#include <string>

#include "engine/edit/editor.h"

namespace regraft::engine {

class KeptNodes final : public Listener {
 public:
  using Patterns = std::span<const std::shared_ptr<const RE2>>;

  /// Adds the nodes of the model, as it is now, whose whole op or name a pattern matches.
  void add(Patterns patterns, const ir::Model& model);
  bool contains(const ir::Node& node) const { return nodes_.contains(&node); }
  /// Warns of each pattern that has never matched.
  void warn_of_idle(Patterns patterns, Editor& editor) const;

  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;

 private:
  absl::flat_hash_set<const ir::Node*> nodes_;
  std::set<std::string> matching_patterns_, names_;
};

}  // namespace regraft::engine
