// Notices where a later stage undoes what a user's rule did: the rule matches again at its own
// result, and nothing runs it again.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/edit/listener.h"

namespace regraft::engine {

/// The stages must outlive it.
class UndoneRules final : public Listener {
 public:
  void stage_begins(const Stage& stage, Editor& editor) override;
  void fired(const Author& author, const Outcome& outcome, Editor& editor) override;

  /// For when the run has ended.
  void warn(Editor& editor) const;

 private:
  struct Result {
    const Rule* rule;
    const Stage* stage;
  };
  struct Undoing {
    const Rule* rule = nullptr;
    std::size_t count = 0;
    std::set<std::string> by;  ///< Ids.
    std::string stage;         ///< The first in which it happened.
  };

  void follow(const Outcome& outcome);
  void record(const Rule& rule, const Outcome& outcome);
  /// Whether the firing has undone the rule, whose result `value` holds.
  static bool undoes(const Outcome& outcome, const Rule& rule, const ir::Value& value,
                     Editor& editor);

  const Stage* stage_ = nullptr;
  absl::flat_hash_map<const Author*, const Rule*> users_rules_;
  /// By the value that holds them now.
  absl::flat_hash_map<const ir::Value*, std::vector<Result>> results_;
  std::map<std::string, Undoing> undone_;
};

}  // namespace regraft::engine
