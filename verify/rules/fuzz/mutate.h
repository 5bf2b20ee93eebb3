// Turns a graph into a near miss, or another instance.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/edit/rule.h"
#include "graph/support/dice.h"
#include "verify/rules/mentions.h"
#include "verify/rules/sketch.h"

namespace regraft::verify {

/// A sketch that has a node and an input, with what a change to it may draw on.
struct Subject {
  Sketch& sketch;
  const Inferred& inferred;  ///< From before the change.
  const Mentions& mentions;
  const engine::OpsetRange& opsets;
  double largest_size;  ///< No input gets more elements.
  Dice& dice;

  Sketch::Node& any_node() const { return dice.pick(sketch.nodes); }
  /// Null if none passes the test.
  Sketch::Input* any_input(bool (*test)(const Sketch::Input&)) const;
  /// A size or count at, or just beyond, a number of the rule or a common limit.
  std::int64_t edge_integer() const;
  /// The same for a value, which may also be tiny or huge.
  double edge_real() const;
  /// Gives an input this shape. A float constant that grows often gets new elements.
  void set_shape(Sketch::Input& input, std::vector<Sketch::Size> shape) const;
  /// Returns its name.
  std::string add_input(Sketch::Input input) const;
};

/// Makes one random change, after which the graph may well be invalid.
using Mutation = void (*)(const Subject&);

// A mutation is listed as often as it is to be taken.
std::span<const Mutation> shape_mutations();
std::span<const Mutation> value_mutations();
std::span<const Mutation> node_mutations();

/// Chooses an attribute, or an input after the first, again as the op's record would.
void redraw_operand(const Subject& s, Sketch::Node& node);
/// Gives the inputs after the first that hold data the shapes that go with the first.
void refit_inputs(const Subject& s, Sketch::Node& node);

}  // namespace regraft::verify
