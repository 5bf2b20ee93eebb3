// A value at compile time: of an op's operand, or of an expression in a rule.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/ir/graph.h"
#include "graph/values/fact.h"
#include "graph/values/version.h"

namespace regraft::analysis {

/// Not known at compile time, or the result of an operation that has none, such as `[][0]`.
struct Unknown {};
/// What an absent input or attribute binds.
struct None {};

struct Real {
  double value = 0;
  /// A float32 equals any number that rounds to it: `alpha == 0.1` is what a user means.
  ir::DType stored_as = ir::DType::Float64;
};

/// What `**rest` binds: the attributes of `node` that the pattern did not mention.
struct Rest {
  const ir::Node* node;
  std::vector<std::string_view> names;
  std::vector<std::string_view> mentioned;
};

class Datum {
 public:
  using List = std::vector<Datum>;
  using Map = std::map<std::string, Datum, std::less<>>;

  Datum() = default;
  // NOLINTBEGIN(*-explicit-*): each of these is a datum.
  Datum(Unknown /*unknown*/) {}
  Datum(None none) : value_(none) {}
  Datum(std::same_as<bool> auto truth) : value_(truth) {}
  Datum(Truth truth);
  Datum(std::int64_t integer) : value_(integer) {}
  Datum(Real real) : value_(real) {}
  Datum(std::string text) : value_(std::move(text)) {}
  Datum(Version version) : value_(version) {}
  Datum(ir::DType dtype);
  Datum(ir::Dim dim);
  Datum(List list) : value_(std::make_shared<const List>(std::move(list))) {}
  Datum(Map map);
  Datum(const ir::Node* node);    ///< A node of the graph, or `None` for null.
  Datum(const ir::Value* value);  ///< A value of the graph, or `None` for null.
  Datum(ir::TensorRef tensor) : value_(std::move(tensor)) {}  ///< A tensor that is in no graph.
  Datum(const ir::Attribute* opaque) : value_(opaque) {}      ///< A subgraph or a type.
  Datum(const ir::Op* op) : value_(op) {}                     ///< What a class of ops matched.
  Datum(Rest rest) : value_(std::make_shared<const Rest>(std::move(rest))) {}
  // NOLINTEND(*-explicit-*)

  template <typename Range>
  static Datum list_of(const Range& items) {
    return List(std::begin(items), std::end(items));
  }

  /// Null if it is something else. A `Dim` here is always a symbol.
  template <typename T>
  const T* get() const {
    if constexpr (std::is_same_v<T, List> || std::is_same_v<T, Map> || std::is_same_v<T, Rest>) {
      const auto* shared = std::get_if<std::shared_ptr<const T>>(&value_);
      return shared ? shared->get() : nullptr;
    } else {
      return std::get_if<T>(&value_);
    }
  }

  bool is_unknown() const { return get<Unknown>() != nullptr; }
  bool is_none() const { return get<None>() != nullptr; }
  bool is_tensor() const { return value() || get<ir::TensorRef>(); }
  const List* list() const { return get<List>(); }
  const Map* map() const { return get<Map>(); }
  const ir::Value* value() const;
  const ir::Node* node() const;
  /// Of an attribute that holds one.
  const ir::Graph* subgraph() const;

  /// Of an integer, a bool, or an element type, which counts as its number in ONNX.
  std::optional<std::int64_t> integer() const;
  /// Of those, or a symbol. Otherwise unknown.
  ir::Dim dim() const;
  /// Of those but a symbol, or a real.
  std::optional<double> number() const;
  /// Of a version, or of a string that spells one.
  std::optional<Version> version() const;
  /// `none`, zero and what is empty are false. Any other list is unknown: `[false]` must not pass.
  Truth truth() const;

 private:
  std::variant<Unknown, None, bool, std::int64_t, Real, std::string, ir::DType, ir::Dim,
               std::shared_ptr<const List>, const ir::Value*, ir::TensorRef, const ir::Attribute*,
               const ir::Op*, std::shared_ptr<const Rest>, Version, std::shared_ptr<const Map>,
               const ir::Node*>
      value_;
};

/// No list that a rule makes or reads is longer.
constexpr std::int64_t kLongestList = 1 << 20;

/// As in Python, but unknown where that would raise.
Datum item_at(const Datum& list, const Datum& index);
/// The items of a list, with 0 for any that is no integer. Empty if it is no list.
std::vector<std::int64_t> integers_in(const Datum& list);

/// What is known of a datum that `is_tensor`.
Fact fact_of(const Datum& tensor, const FactTable& facts);

/// As a rule would write it; a value of the graph goes by its name.
std::string to_string(const Datum& datum, const Dims& dims);

}  // namespace regraft::analysis
