// Passes and guard functions that a program brings, for its rule and target files to name.
//
// A pass changes a graph through the editor that rules use: each edit is checked, made whole or not
// at all, and audited. A target may serve many threads, so these functions may run on many at once.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "regraft/regraft.h"

namespace [[gnu::visibility("default")]] regraft {

class Node;
class Operand;

/// A value of a graph. Like a `Node`, it is a view that lasts for the call that is given it.
class Tensor {
 public:
  /// An input or an output that is left out. It is false, and its other methods throw `Error`.
  Tensor() = default;
  explicit operator bool() const { return value_ != nullptr; }
  bool operator==(const Tensor&) const = default;

  std::string name() const;
  /// Such as `float32`; empty if it is not known.
  std::string dtype() const;
  /// Nothing if the rank is not known, and nothing for each size that is no plain number.
  std::optional<std::vector<std::optional<std::int64_t>>> shape() const;

  /// The elements of a constant of numbers, in row-major order. Nothing for any other tensor.
  std::optional<std::vector<double>> numbers() const;
  /// The same without rounding, for a constant of bools or of integers that fit.
  std::optional<std::vector<std::int64_t>> integers() const;

  /// Nothing for an input or an initializer.
  std::optional<Node> producer() const;
  /// The nodes that read it, in subgraphs too, each once.
  std::vector<Node> users() const;
  /// Whether it is an output of a graph.
  bool is_output() const;

 private:
  friend struct Views;
  const void* value_ = nullptr;
  void* facts_ = nullptr;
};

class Node {
 public:
  bool operator==(const Node&) const = default;

  /// `Relu`, or `com.acme.Silu`. Empty if the node only looks like one of ONNX's ops, or takes its
  /// meaning from the caller of its function.
  std::string op() const;
  std::string name() const;
  std::vector<Tensor> inputs() const;
  std::vector<Tensor> outputs() const;
  /// What a pattern's keyword would bind: defaults are filled in, and it makes no difference that
  /// this opset has it as an input. Nothing if it is not known before run time, or is a tensor.
  std::optional<Operand> attribute(std::string_view name) const;

 private:
  friend struct Views;
  Node(const void* node, void* facts) : node_(node), facts_(facts) {}
  const void* node_;
  void* facts_;
};

/// A value of the rule language: a number, a string, a tensor, a list of those, or none. A bool is
/// 0 or 1, and an element type is its number in ONNX.
class Operand {
 public:
  Operand() = default;
  // NOLINTBEGIN(*-explicit-*): each of these is an operand.
  Operand(std::integral auto integer) : value_(static_cast<std::int64_t>(integer)) {}
  Operand(std::floating_point auto number) : value_(static_cast<double>(number)) {}
  Operand(const char* text) : value_(std::string(text)) {}
  Operand(std::string text) : value_(std::move(text)) {}
  Operand(Tensor tensor) {
    if (tensor) value_ = tensor;
  }
  template <std::convertible_to<Operand> Item>
  Operand(const std::vector<Item>& items)
      : value_(std::vector<Operand>(items.begin(), items.end())) {}
  // NOLINTEND(*-explicit-*)

  bool is_none() const { return value_.index() == 0; }
  // Each gives nothing if it is something else. An integer is a number too.
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  std::optional<std::string> text() const;
  std::optional<Tensor> tensor() const;
  std::optional<std::vector<Operand>> list() const;

 private:
  std::variant<std::monostate, std::int64_t, double, std::string, Tensor, std::vector<Operand>>
      value_;
};

using Keywords = std::map<std::string, Operand>;

/// One change to a graph, built aside. The tensors that it makes last as long as it does, and those
/// that replace nothing are dropped.
class Edit {
 public:
  Edit(const Edit&) = delete;
  Edit& operator=(const Edit&) = delete;

  /// As a rewrite would write it: a number or a list among the inputs becomes a constant, each
  /// keyword is written as the model's opset needs, and a node of constants is folded.
  Tensor add(std::string_view op, const std::vector<Operand>& inputs,
             const Keywords& keywords = {});
  /// The same for a node with this many outputs.
  std::vector<Tensor> add(std::string_view op, const std::vector<Operand>& inputs,
                          const Keywords& keywords, std::size_t outputs);
  Tensor constant(std::string_view dtype, const std::vector<std::int64_t>& shape,
                  std::span<const double> numbers);
  /// Lets `add` use a domain that the model may not import yet.
  void import_domain(std::string_view domain, std::int64_t version);

  /// Whatever reads `old` will read `replacement`, and what that leaves unused is removed.
  void replace(Tensor old, Tensor replacement);

 private:
  friend struct Views;
  struct State;
  explicit Edit(State& state) : state_(state) {}
  State& state_;
};

/// The main graph, a subgraph, or the body of a function.
class Graph {
 public:
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Of ONNX's own domain.
  std::int64_t opset() const;
  /// Visits in order the nodes that it has now, but for those that an edit removes meanwhile.
  void for_each_node(const std::function<void(Node)>& visit);
  /// Has `build` describe an edit, and makes it as one firing. False if it is refused, as one that
  /// changes a type or a shape is; the graph is then as it was, and the audit says why.
  bool edit(const std::function<void(Edit&)>& build);

 private:
  friend struct Views;
  struct State;
  explicit Graph(State& state) : state_(state) {}
  State& state_;
};

/// For the `passes` of a stage. It is run on each graph, round after round, until nothing in its
/// stage fires.
struct CustomPass {
  std::string id{};
  std::string why{};
  Fidelity fidelity = Fidelity::Exact;
  /// The keys that a target file may give it. `run` gets those that it does give.
  std::vector<std::string> options{};
  std::function<void(Graph& graph, const Keywords& options)> run{};
};

/// For the `where` of rules and of `supports`.
struct CustomGuard {
  std::string name{};
  std::size_t arity = 1;
  /// Nothing means unknown, under which neither the call nor its negation passes. That is also the
  /// result, without a call, if an argument is unknown or a symbolic size. It must be pure.
  std::function<std::optional<bool>(std::span<const Operand> arguments)> holds{};
};

/// In your files these hide built-ins of the same name, and the built-in files never see them.
struct Extensions {
  std::vector<CustomPass> passes{};
  std::vector<CustomGuard> guards{};
};

}  // namespace regraft
