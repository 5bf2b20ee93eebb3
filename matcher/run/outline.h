// The ops that a pattern needs behind its root. Looking for them binds nothing and reads no facts,
// and it skips most of the nodes that the matcher would reject.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "graph/ir/graph.h"
#include "matcher/compile/program.h"

namespace regraft::matcher {

class Outline {
 public:
  /// The program must outlive this.
  explicit Outline(const Program& program);

  /// False only if the program cannot match at this root.
  bool admits(const ir::Node& root) const;

 private:
  struct Option {
    std::span<const OpName> ops;
    /// Each needs an input of the node, in whichever place.
    std::vector<Outline> operands;
  };

  Outline() = default;
  /// A name stands for its line only where it is first met. `seen` has those met so far.
  static Outline of(const Pattern& pattern, std::set<Slot>& seen);
  static Outline of(const NodePattern& pattern, std::set<Slot>& seen);
  static Outline either(Outline a, Outline b);

  bool admits_anything() const { return options_.empty(); }

  std::vector<Option> options_;
};

}  // namespace regraft::matcher
