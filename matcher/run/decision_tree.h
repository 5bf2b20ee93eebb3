// Chooses, of all the programs for one root op, the few that the matcher has to try at a node.
//
// The paths of the programs are merged where they start alike. Each question is asked at most once
// at a node, whichever programs have it, and its answer picks the next branch in one look-up. So a
// rule that differs from the others in an op, a literal or a compared constant costs nothing where
// it does not apply.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "matcher/run/machine.h"

namespace regraft::matcher {

class DecisionTree {
 public:
  /// The programs must outlive this.
  DecisionTree(std::span<const Code* const> programs, const ir::Op& root);

  /// The indices of the programs that may match at a node of that op, rising. They last until the
  /// next call.
  std::span<const std::uint32_t> candidates(const ir::Node& root, Machine& machine);

 private:
  using Index = std::uint32_t;

  struct Question {
    const Code* code;
    const code::Question* asked;
    std::uint64_t visit = 0;    ///< The last in which it was asked.
    std::optional<Key> answer;  ///< Nothing if it could be any.
  };
  struct Edge {
    Key answer;
    Index branch;
    auto operator<=>(const Edge&) const = default;
  };
  struct Switch {
    Index question;
    std::vector<Edge> edges;  ///< Sorted. An answer may have several.
  };
  /// Where some tests have passed.
  struct Branch {
    absl::InlinedVector<Index, 2> programs;  ///< That have no more.
    absl::InlinedVector<Index, 2> switches;
  };
  class Merger;

  void walk(const Branch& branch, const ir::Node& root, Machine& machine);

  std::vector<Question> questions_;
  std::vector<Switch> switches_;
  std::vector<Branch> branches_{1};
  std::uint64_t visit_ = 0;
  std::vector<Index> found_;
};

}  // namespace regraft::matcher
