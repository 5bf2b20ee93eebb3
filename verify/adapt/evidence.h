// What is known of a converter: which kinds of node it takes, and its limits.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/load/supports.h"
#include "verify/adapt/draft.h"
#include "verify/adapt/limit.h"

namespace regraft::adapt {

class Evidence {
 public:
  std::list<Limit> limits;
  /// Lowerings that part some neighbours, which then fail all the same.
  Draft::Items useless;

  /// Narrows the limits that say otherwise, and drops such a limit if it is on any op.
  void note_passed(const Example& example);
  /// The same for each of the nodes by itself.
  void note_each_passed(const std::shared_ptr<Specimen>& specimen, const Nodes& nodes);
  void note_failed(const Description& description);
  /// What has passed may still fail on other inputs.
  void forget_passed_kinds() { passed_.clear(); }

  bool has_passed(const std::string& kind) const { return passed_.contains(kind); }
  bool has_failed(const std::string& kind) const { return failed_.contains(kind); }
  bool is_known(const std::string& kind) const { return has_passed(kind) || has_failed(kind); }
  std::span<const Description> passing(std::string_view structure) const;

  /// The first limit on single nodes that covers it; null if there is none.
  const Limit* limit_on(const ir::Node& node, const std::shared_ptr<Specimen>& specimen) const;
  /// Those that `supports` refuse and that have not passed, and those that have failed.
  Nodes refused(Specimen& specimen, const engine::Supports& supports) const;

  /// For `supports`.
  std::vector<std::string> entries() const;

 private:
  void add_passing(Description description);

  std::map<std::string, std::vector<Description>, std::less<>> passing_;
  std::set<std::string> passed_, failed_, failed_ops_;
};

}  // namespace regraft::adapt
