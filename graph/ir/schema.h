// ONNX's operator schemas, without its headers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/attribute.h"

namespace onnx {
class OpSchema;
}

namespace regraft::ir {

/// Before this, broadcasting and much else worked differently.
constexpr std::int64_t kOldestOpset = 7;

/// One version of one operator: a cheap view of ONNX's registry.
class Schema {
 public:
  enum class Arity : std::uint8_t { Single, Optional, Variadic };

  struct Parameter {
    std::string_view name;
    std::string_view type_variable;  ///< Parameters with the same one have the same type.
    Arity arity;
  };

  struct AttributeSpec {
    AttributeType type;
    bool required;
  };

  /// The version in force at `opset`. Nothing if that opset lacks the op, or has dropped it.
  static std::optional<Schema> find(std::string_view domain, std::string_view type,
                                    std::int64_t opset);
  /// Every version that regraft works with, newest first.
  static std::vector<Schema> history(std::string_view domain, std::string_view type);
  /// The names of a domain's ops, sorted.
  static std::vector<std::string> op_types(std::string_view domain);
  /// 0 for a domain that ONNX does not define.
  static std::int64_t newest_opset(std::string_view domain);

  std::int64_t since() const;

  std::size_t min_inputs() const;
  std::size_t max_inputs() const;
  std::size_t min_outputs() const;
  std::size_t max_outputs() const;
  /// A variadic parameter counts once.
  std::size_t declared_inputs() const;
  /// `index` must be below the maximum.
  Parameter input(std::size_t index) const;
  Parameter output(std::size_t index) const;
  std::optional<std::size_t> input_named(std::string_view name) const;
  /// The element types of the tensors that an input takes.
  std::vector<DType> input_dtypes(std::size_t index) const;

  std::optional<AttributeSpec> attribute(std::string_view name) const;
  std::optional<Attribute> default_attribute(std::string_view name) const;
  /// Sorted.
  std::vector<std::string> attribute_names() const;

  const onnx::OpSchema& native() const { return *schema_; }
  bool operator==(const Schema&) const = default;

 private:
  friend class DeclaredOp;
  explicit Schema(const onnx::OpSchema& schema) : schema_(&schema) {}
  const onnx::OpSchema* schema_;
};

}  // namespace regraft::ir
