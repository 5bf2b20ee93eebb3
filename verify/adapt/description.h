// What a converter's answer about a few nodes may depend on, in the words of the rule language.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "verify/adapt/specimen.h"

namespace regraft::adapt {

/// One thing that is true of the nodes.
struct Feature {
  enum class Kind : std::uint8_t {
    Choice,  ///< A limit may be on this very value.
    Size,    ///< It may be too large.
    Number,  ///< It may be too large or too small.
  };

  std::string subject;  ///< For a size or a number, the expression that gives it.
  Kind kind = Kind::Choice;
  std::string guard;  ///< Of a choice.
  std::int64_t number = 0;
  /// It tells nearly any two nodes apart, and so explains little.
  bool is_last_resort = false;
};

/// The subject of the one feature that is no guard, but a key of an entry.
constexpr std::string_view kOpset = "opset";

/// A node as a line of a pattern.
struct Line {
  struct Input {
    std::string name;
    bool is_optional = false;
    bool is_link = false;  ///< Another line has it too.
  };

  std::string op;
  std::string output;
  std::size_t output_place = 0;
  bool has_more_outputs = false, has_more_inputs = false;
  std::vector<Input> inputs;
  std::vector<std::pair<std::string, std::string>> attributes;  ///< Each with the name it binds.
};

struct Description {
  /// The same for all nodes of these ops that are connected in this way.
  std::string structure;
  std::vector<Line> lines;
  /// The likelier causes come first.
  std::vector<Feature> features;
  /// The same for nodes that differ only in their names and their data.
  std::string kind;

  /// Null if it has none with that subject.
  const Feature* find(std::string_view subject) const;
  /// The lines, on one line. They bind only the names that occur in `used`.
  std::string pattern(std::string_view used) const;
};

Description describe(const Example& example);
std::string kind_of(const ir::Node& node, Specimen& specimen);

/// The structure of a limit that holds whatever the op.
constexpr std::string_view kAnyOp = "Any";
/// The features of that structure call a node's computed inputs and outputs `tensors`.
constexpr std::string_view kHighestRank = "max(t.rank for t in tensors)",
                           kLargestSize = "max(n for t in tensors for n in t.shape if static(n))",
                           kHasOpenSize = "any(not static(t.shape) for t in tensors)",
                           kHasOpenInnerSize = "any(not static(t.shape[1:]) for t in tensors)";
std::string has_dtype(ir::DType dtype);
std::string has_rank(std::size_t rank);

/// The node as one of any op.
Description describe_any(const ir::Node& node, Specimen& specimen);
/// The types of its `tensors`.
std::vector<ir::Type> computed_types(const ir::Node& node, const analysis::Facts& facts);

}  // namespace regraft::adapt
