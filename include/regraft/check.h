// Which nodes a target cannot run, by the `supports` of its file.
//
// The sentences here are for people: their wording may change. They hold names from the model as
// they are, control characters included.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "regraft/explain.h"
#include "regraft/options.h"

namespace [[gnu::visibility("default")]] regraft {

class Model;
class Target;

struct Coverage {
  /// In subgraphs too, but not in local functions, and without Constant nodes.
  std::size_t nodes = 0;
  std::size_t unsupported = 0;  ///< Without the adapters.
  /// The nodes that the target cannot run, but which only reshape an input or an output, or cast
  /// one that holds bools.
  std::size_t adapters = 0;
  /// The fewest groups that the supported nodes can run in, if each group runs at one go.
  std::size_t partitions = 0;
};

/// A limit, and the nodes that are beyond it.
struct Cause {
  struct Node {
    Root root;
    std::string found;  ///< The real values. It may be empty.
  };

  /// A guard or a part of a pattern, as it is written. Empty if there is no entry for the op.
  std::string limit;
  std::string part;   ///< What failed, if that is only a part of the limit or of its functions.
  std::string place;  ///< The limit's `file:line`.
  // What the target's file says of it.
  std::string why;
  std::string source;
  bool confirmed = true;

  std::string advice;  ///< It may be empty.
  std::vector<Node> nodes;
};

struct CheckResult {
  Coverage coverage;
  std::vector<Cause> causes;  ///< Those with the most nodes first.
  std::vector<Root> adapter_nodes;
};

/// Judges the model as it is. Throws `Error` if the target has no `supports`.
CheckResult check(const Model& model, const Target& target);

/// The counts alone, which is quicker. Nothing if the target has no `supports`.
std::optional<Coverage> coverage(const Model& model, const Target& target);

/// What `rewrite` would leave.
struct Forecast {
  std::vector<std::string> flags;  ///< The words to add to its command line.
  Coverage coverage;
};

/// Rewrites copies of a model that has not been rewritten yet: as the options say, and while nodes
/// are left unsupported, with pinned inputs and with lower fidelity. A forecast is listed if it
/// leaves fewer than the one before, and not if its run fails. Throws as `check` does.
std::vector<Forecast> forecast(const Model& model, const Target& target,
                               const RewriteOptions& options = {});

}  // namespace regraft
