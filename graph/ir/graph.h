// The graph: nodes, values and their uses.
//
// Everything here is owned by a `Model`, is handed out as const, and changes only through that
// model's methods, which keep the use lists and the order of nodes right.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/attribute.h"
#include "graph/ir/schema.h"
#include "graph/ir/tensor.h"

namespace regraft::ir {

class DeclaredOp;
struct Function;
struct Graph;
struct Node;

/// An operator at one opset version, interned by its model.
struct Op {
  std::uint32_t id = 0;
  std::string domain;  ///< Empty for ONNX's own, however the file writes it.
  std::string type;
  std::string overload;
  std::int64_t opset = 0;  ///< The imported version of the domain; 0 if it is not imported.
  const Function* function = nullptr;  ///< The local function that it calls.
  const DeclaredOp* declared = nullptr;
  /// ONNX's definition where that applies, or else the declared signature.
  std::optional<Schema> schema;
  /// Finds its record in `ops/`. 0 unless it is one of ONNX's own ops, and has a schema.
  std::size_t opcode = 0;

  /// `Relu`, `com.acme.Silu`, `local.Pad:reflect`.
  std::string full_name() const;
};

struct Use {
  const Node* node;
  std::uint32_t input;
};

using Uses = absl::InlinedVector<Use, 1>;

struct Value {
  std::uint32_t id = 0;
  std::uint32_t named_uses = 0;  ///< How many `uses` know it by name; see `Graph::results`.
  std::string name;
  const Graph* graph = nullptr;    ///< Null while it is a draft, and once it is removed.
  const Node* producer = nullptr;  ///< Null for a graph input or an initializer.
  Uses uses;                       ///< In no order. Includes captures and graph outputs.
  bool is_input = false;
  bool may_be_absent = false;  ///< An input of a function, which some call leaves out.
  TensorRef initializer;
  SparseTensorRef sparse_initializer;
  std::optional<std::uint32_t> value_info;  ///< Its place in its graph's `value_infos`.

  /// Dense or sparse. For an input, that is its default.
  bool has_initializer() const { return initializer || sparse_initializer; }
};

using Values = absl::InlinedVector<const Value*, 2>;

struct Node {
  std::uint32_t id = 0;
  const Op* op = nullptr;  ///< Null for a graph's `results` and `pins`.
  std::string name;
  Values inputs;   ///< Null where an optional one is left out.
  Values outputs;  ///< The same.
  std::vector<Attribute> attributes;
  RareString kept;  ///< Fields that regraft only carries along, in wire format.

  const Graph* graph = nullptr;  ///< Null while it is a draft, and once it is removed.
  const Node* previous = nullptr;
  const Node* next = nullptr;
  std::uint64_t order = 0;  ///< Rises along its graph. Any insertion may renumber it.
  absl::InlinedVector<std::uint32_t, 4> use_positions;  ///< Of each input, in that value's `uses`.

  /// Whether it is anything but a plain op of ONNX's own domain, whose meaning we know.
  bool is_opaque() const {
    return !op->domain.empty() || !op->schema || op->declared || depends_on_caller();
  }
  bool is(std::string_view type) const { return op->type == type && !is_opaque(); }
  /// In a function: it takes an attribute from the call, or an input that a call may leave out.
  bool depends_on_caller() const;
  bool has_subgraphs() const;
  /// Whether nothing reads it. One that has no outputs must be there for some effect, and is not.
  bool is_unused() const;

  /// Null past the end, too.
  const Value* input(std::size_t index) const {
    return index < inputs.size() ? inputs[index] : nullptr;
  }
  const Value* output(std::size_t index) const {
    return index < outputs.size() ? outputs[index] : nullptr;
  }
  const Attribute* attribute(std::string_view attribute_name) const;
  std::int64_t integer(std::string_view attribute_name, std::int64_t otherwise) const;
  /// Empty if the node has no such attribute.
  std::string_view text(std::string_view attribute_name) const;
  /// Null if the node has no such attribute.
  const Graph* subgraph(std::string_view attribute_name) const;
};

/// What a file says about a value: a `ValueInfoProto` without its name, in wire format.
struct Declaration {
  const Value* value = nullptr;
  std::string body;

  bool operator==(const Declaration&) const = default;
};

/// The main graph, a subgraph, or the body of a function.
struct Graph {
  /// Walks the nodes in order. The node that it stands on must not be removed.
  struct Iterator {
    const Node* node;
    const Node& operator*() const { return *node; }
    void operator++() { node = node->next; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {results->next}; }
  Iterator end() const { return {results}; }

  std::uint32_t id = 0;
  const Node* owner = nullptr;         ///< The node that has it as an attribute.
  const Function* function = nullptr;  ///< The function that it is in, at any depth.

  /// A stand-in node whose inputs are the graph's outputs. It closes the ring of nodes, which is
  /// always in topological order.
  const Node* results = nullptr;
  /// A stand-in node whose inputs are the values that kept fields mention by name.
  const Node* pins = nullptr;

  // An entry of these lists is void once its value is removed.
  std::vector<Declaration> inputs;
  std::vector<const Value*> initializers;
  std::vector<Declaration> value_infos;

  std::vector<std::string> output_declarations;  ///< One for each input of `results`.
  std::string kept;

  const Graph* parent() const { return owner ? owner->graph : nullptr; }
};

struct OpsetImport {
  std::string domain;  ///< As the file writes it.
  std::int64_t version = 0;
  std::string kept;
};

struct Function {
  std::string domain;
  std::string name;
  std::string overload;
  std::vector<OpsetImport> imports;
  std::vector<Attribute> defaults;
  const Graph* body = nullptr;  ///< Null once the function is removed.
  std::string kept;

  std::string full_name() const;
  /// Its body, and the graphs among its defaults.
  std::vector<const Graph*> graphs() const;
};

/// `ai.onnx` is another name for the empty domain.
std::string_view canonical_domain(std::string_view domain);

void for_each_subgraph(const Node& node, absl::FunctionRef<void(const Graph&)> visit);
/// Visits each node before those in its subgraphs, at any depth.
void for_each_node(const Graph& graph, absl::FunctionRef<void(const Node&)> visit);
/// Visits the node's inputs and whatever its subgraphs capture, some perhaps twice.
void for_each_dependency(const Node& node, absl::FunctionRef<void(const Value&)> visit);
/// The values of enclosing graphs that the graph reads at any depth, each once.
std::vector<const Value*> captures(const Graph& graph);

/// What an attribute in a function stands for in one call: itself, unless it is a reference. Null
/// if the call leaves that out, and it has no default.
const Attribute* attribute_in_call(const Attribute& attribute, const Node& call);

/// Whether `inner`, which may be null, is `outer` or is inside it at any depth.
bool is_within(const Graph* inner, const Graph& outer);
/// The node of `graph` that is `node` or holds it at any depth. Null if there is none.
const Node* enclosing_node(const Node& node, const Graph& graph);

/// For messages: `Relu node 'act1'`, or `the Relu node that makes 'y'`.
std::string describe(const Node& node);
/// For the audit: `main`, `main/loop1.body`, `local.Gelu`.
std::string scope_name(const Graph& graph);

}  // namespace regraft::ir
