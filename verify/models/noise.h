// The same noise for the random nodes of two models.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "graph/execute/runner.h"
#include "graph/ir/model.h"
#include "verify/models/exported.h"

namespace regraft::verify {

/// Whether the node may draw random numbers itself.
bool may_be_random(const ir::Node& node);
/// The node's attributes, with this seed unless it has one.
std::vector<ir::Attribute> with_seed(const ir::Node& node, std::size_t seed);

/// The random nodes of an original model.
class Noise {
 public:
  explicit Noise(const ir::Model& original);

  /// Loads `model`, which is in `exported`. Each random node gets the seed of the original's that
  /// has its name, or else its output's name, or else its place among the rest. Every run gives the
  /// same noise.
  std::unique_ptr<analysis::Session> load(analysis::Runner& runner, const ir::Model& model,
                                          const Exported& exported) const;

  bool is_empty() const { return nodes_.empty(); }

 private:
  struct Names {
    std::string node, output;
    /// Every call draws the same noise there, and so must every copy that inlining makes.
    std::string op_in_function;
  };

  void seed(ir::Model& model) const;

  std::vector<Names> nodes_;
};

}  // namespace regraft::verify
