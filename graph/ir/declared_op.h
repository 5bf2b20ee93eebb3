// An op that ONNX does not define, and that a rule or target file declares. Its nodes stay opaque:
// no pass folds, merges or moves them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/ir/attribute.h"
#include "graph/ir/schema.h"
#include "graph/ir/type.h"

namespace regraft::analysis {
class Facts;
}

namespace regraft::ir {

struct Node;

struct Signature {
  struct Port {
    std::string name;
    Schema::Arity arity = Schema::Arity::Single;  ///< Only the last may be variadic.
  };
  struct Attribute {
    std::string name;
    AttributeType type = AttributeType::Undefined;
    bool is_required = false;
    std::optional<ir::Attribute> default_value;
  };

  std::string domain, type;
  std::vector<Port> inputs, outputs;
  std::vector<Attribute> attributes;
  bool takes_other_attributes = false;
};

class DeclaredOp {
 public:
  explicit DeclaredOp(Signature written);
  virtual ~DeclaredOp() = default;

  /// The signature, for whatever reads schemas. It says nothing true of element types.
  Schema schema() const { return Schema(*schema_); }
  /// How the node's inputs, outputs or attributes depart from the signature; empty if they do not.
  std::string misfit(const Node& node) const;
  /// The types of the outputs; none if the declaration does not give them. If it shows that the
  /// node cannot run, `error` says why.
  virtual std::vector<Type> infer(const Node& node, analysis::Facts& facts,
                                  std::string& error) const = 0;

  const Signature signature;
  /// The only version of its domain that it is declared for.
  std::optional<std::int64_t> version;
  bool gives_types = false;  ///< By `means` or `makes`.
  bool has_meaning = false;
  bool emits_function = false;
  bool is_builtin = false;

 private:
  std::shared_ptr<const onnx::OpSchema> schema_;
};

/// By domain and type.
using DeclaredOps =
    std::map<std::pair<std::string, std::string>, std::shared_ptr<const DeclaredOp>>;

/// As a declaration writes it: `float`, `ints`.
std::string_view attribute_type_name(AttributeType type);

}  // namespace regraft::ir
