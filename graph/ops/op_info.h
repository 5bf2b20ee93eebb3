// The record of an op: all that regraft knows of it beyond ONNX's schema. Each op of ONNX's own
// domain has one, in `families/`. Any field but the first may be left out, and then nothing is
// known.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/graph.h"
#include "graph/ops/traits.h"
#include "graph/sizes/bounds.h"
#include "graph/values/datum.h"

namespace regraft {
class Dice;
}
namespace regraft::ir {
struct KnownInput;
}
namespace regraft::analysis {
class Constraints;
}

namespace regraft::ops {

using analysis::Constraints;
using analysis::Datum;
using analysis::FactTable;

struct Axis;
struct AxisRole;
struct Bounding;
struct Conversion;
struct Fold;
struct NodeFacts;
struct PlainNode;
struct Sample;
struct Transfer;

using Sizes = std::vector<std::int64_t>;

/// An attribute or an input. Where a field is left out, `common_operand` of that name has a say.
struct Operand {
  std::string_view name;
  Roles roles;
  std::string_view attribute;  ///< Its name as an attribute, if it took another as an input.
  std::size_t table = 0;       ///< The input from which its indices pick.

  /// The default, where ONNX gives it in prose alone.
  Datum (*default_value)(const NodeFacts&) = nullptr;
  /// What it means where that is not `given`, which is `None` if the node leaves it out.
  std::optional<Datum> (*meaning)(const NodeFacts&, const Datum& given) = nullptr;
  /// How the opsets that lack it behave, if not as its default. Most do: a Reshape before opset 14
  /// has `allowzero=0`.
  struct {
    std::int64_t before = 0;
    Datum (*value)(const NodeFacts&) = nullptr;
  } implied;

  /// For the fuzzer: a value, or the shape of an input that holds data.
  Datum (*sample)(const Sample&) = nullptr;
  Sizes (*sample_shape)(const Sample&) = nullptr;
};

/// What changed at an opset, and the schemas do not show.
struct OpsetChange {
  enum class Kind : std::uint8_t {
    Meaning,  ///< The same node computes something else.
    Sizes,    ///< The same, and ONNX infers other sizes for it.
    Form,     ///< It only helps to write a node that the schemas show to need another form.
    Limit,    ///< Some nodes cannot cross it, and the others need no change.
  };

  std::int64_t opset;  ///< The first after the change.
  void (*convert)(Conversion&);
  Kind kind = Kind::Meaning;
  bool (*concerns)(const NodeFacts&) = nullptr;  ///< Null if it concerns every node.
};

/// A value of a string attribute that only some opsets have.
struct Mode {
  std::string_view attribute, value;
  std::int64_t first, last = std::numeric_limits<std::int64_t>::max();
};

/// The shapes that the fuzzer gives to an op's inputs.
struct SampleInputs {
  std::int64_t lowest_rank = 0, highest_rank = 4;  ///< Of the first input.
  std::int64_t smallest_size = 1;                  ///< Of its spatial axes.
  Sizes (*adjust_first)(Sizes, Dice&) = nullptr;
  Sizes (*later)(const Sample&) = nullptr;  ///< Null for shapes that broadcast with the first.
};

struct OpInfo {
  std::string_view type;
  Traits traits;
  std::initializer_list<Operand> operands;
  /// From this input on, shapes are dictated by the others', and have no say in the result's.
  std::optional<std::size_t> first_parameter;
  std::int64_t broadcasts_since = ir::kOldestOpset;

  // ONNX's inference.
  /// Gives the same sooner, or declines: see `plain_node.h`. Unary and broadcasting ops need none.
  bool (*infer)(const PlainNode&) = nullptr;
  /// What is wrong with an invalid node that it would crash on, hang on or pass; empty if nothing.
  std::string (*malformed)(const ir::Node&, std::span<const ir::KnownInput>) = nullptr;
  /// Whether it would crash, or wrongly fail, on the shape of this valid input.
  bool (*misread)(const ir::Node&, std::span<const ir::KnownInput>, std::size_t) = nullptr;
  /// Forgets what it infers where ONNX Runtime computes something else.
  void (*disputed)(const Transfer&) = nullptr;

  // Ours. A broadcasting op needs no `shape`, `precondition` or `axis_role`.
  /// Works sizes out as expressions, where ONNX knows only constants and plain symbols.
  void (*shape)(const Transfer&) = nullptr;
  /// Follows the elements of the small integer and boolean tensors in which shapes are computed.
  void (*contents)(const Transfer&) = nullptr;
  /// How small and how large the elements of an integer result may be. An op that moves elements
  /// needs none. With one, the op is also taken to give the same in any type that holds them.
  analysis::Bounds (*bounds)(const Bounding&) = nullptr;
  /// Adds what the node requires of sizes in order to run. Only what ONNX Runtime enforces too: a
  /// model that breaks the specification and runs there must keep its results.
  void (*precondition)(const Transfer&, Constraints&) = nullptr;
  /// An elementwise op needs none.
  AxisRole (*axis_role)(const Axis&) = nullptr;

  /// Computes the outputs as ONNX Runtime would, or declines: see `fold.h`. It needs `infer`.
  std::vector<Bytes> (*fold)(const Fold&) = nullptr;

  /// In place of `kPole`, where that depends on the input.
  bool (*has_pole)(const ir::Node&, std::size_t input, const FactTable&) = nullptr;
  /// Whether ONNX allows the node in float16, but ONNX Runtime fails on it or gives nonsense.
  bool (*lacks_float16_kernel)(const ir::Node&) = nullptr;
  /// Whether the checker takes the node, though it has no meaning, and the runtime reads beyond an
  /// input or makes a size up. The rank of its first input is known.
  bool (*is_undefined)(const NodeFacts&) = nullptr;

  // Between opsets.
  std::initializer_list<OpsetChange> changes;
  std::initializer_list<Mode> modes;
  /// For an op that was dropped, the one that does its work.
  struct {
    std::string_view type;
    std::int64_t since = std::numeric_limits<std::int64_t>::max();
  } successor;
  /// For a node that ONNX Runtime is too old for: its work in older ops, as nodes in ONNX's text
  /// syntax that use the schema's names. Where this is empty, ONNX's own function is taken.
  std::string (*definition)(const NodeFacts&) = nullptr;

  SampleInputs sample_inputs;

  /// By either of its names. Null if the record does not have it.
  const Operand* operand(std::string_view name) const;
};

/// Each gives an empty record for what is not one of ONNX's own ops. Only the last searches.
const OpInfo& info_of(const ir::Op& op);
const OpInfo& info_of(const ir::Node& node);  ///< Also for any node that is opaque.
const OpInfo& info_of(std::string_view type);

/// Family by family.
std::span<const OpInfo* const> all_ops();

/// The traits that a class of ops in a rule file may name.
struct NamedTrait {
  std::string_view name;
  Trait trait;
};
std::span<const NamedTrait> named_traits();

/// Whether the node has any of these traits.
inline bool has(const ir::Node& node, Traits traits) {
  return info_of(node).traits.has_any(traits);
}

/// What the record says of the node's input. Null if nothing.
const Operand* operand_at(const ir::Node& node, std::size_t input);
/// Whether that gives it any of these roles.
bool has_role(const ir::Node& node, std::size_t input, Roles roles);

/// Whether the node works element by element on inputs that broadcast to one another.
bool is_broadcasting(const ir::Node& node);
/// Whether the node works element by element on this input, so that leading axes of size 1 there
/// only add such axes to the result.
bool is_elementwise_in(const ir::Node& node, std::size_t input);
/// Whether the results hold elements of this input, unchanged.
bool moves_elements_of(const ir::Node& node, std::size_t input);
/// Whether the node is infinitely steep at some value of this input, as a Div is at a divisor of 0.
bool has_pole(const ir::Node& node, std::size_t input, const FactTable& facts);
/// Whether `auto_pad` has the node work its padding out from the size of its input.
bool pads_itself(const ir::Node& node);

}  // namespace regraft::ops
