// The types of values, as far as they are known.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ir/dtype.h"

namespace regraft::ir {

/// An integer that may be known only at run time: a constant, a symbol, or unknown. `graph/sizes/`
/// gives the symbols their meaning. `==` compares forms: two unknowns need not be equal.
class Dim {
 public:
  Dim() = default;
  Dim(std::int64_t value) : kind_(Kind::Constant), payload_(value) {}  // NOLINT(*-explicit-*)
  static Dim symbol(std::int64_t id) {
    Dim dim(id);
    dim.kind_ = Kind::Symbol;
    return dim;
  }

  bool is_known() const { return kind_ != Kind::Unknown; }
  bool is_constant() const { return kind_ == Kind::Constant; }
  bool is_symbol() const { return kind_ == Kind::Symbol; }
  std::int64_t value() const { return payload_; }  ///< Of a constant.
  std::int64_t id() const { return payload_; }     ///< Of a symbol.

  auto operator<=>(const Dim&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Dim dim) {  // NOLINT(*-identifier-naming)
    return Hash::combine(std::move(hash), dim.kind_, dim.payload_);
  }

 private:
  enum class Kind : std::uint8_t { Unknown, Constant, Symbol };
  Kind kind_ = Kind::Unknown;
  std::int64_t payload_ = 0;
};

using Shape = absl::InlinedVector<Dim, 4>;

struct Type {
  enum class Kind : std::uint8_t { Unknown, Tensor, SparseTensor, Sequence, Map, Optional };

  Kind kind = Kind::Unknown;
  DType dtype = DType::Unknown;         ///< Of a tensor's elements, or a map's keys.
  std::optional<Shape> shape;           ///< Of a tensor whose rank is known.
  std::shared_ptr<const Type> element;  ///< What a sequence, a map or an optional holds.

  static Type tensor(DType dtype, std::optional<Shape> shape = std::nullopt) {
    return {.kind = Kind::Tensor, .dtype = dtype, .shape = std::move(shape)};
  }

  /// The element type of the tensors that it is, or holds at any depth.
  DType innermost_dtype() const { return element ? element->innermost_dtype() : dtype; }
  /// Whether that is known. Otherwise the type cannot be declared.
  bool has_dtype() const { return innermost_dtype() != DType::Unknown; }

  friend bool operator==(const Type& a, const Type& b) {
    return a.kind == b.kind && a.dtype == b.dtype && a.shape == b.shape &&
           (a.element && b.element ? *a.element == *b.element : a.element == b.element);
  }
};

using SymbolNamed = absl::FunctionRef<Dim(std::string_view)>;
/// Gives an empty name to a symbol that cannot be written in a file.
using NameOfSymbol = absl::FunctionRef<std::string(Dim)>;

/// The type in a declaration, which is a `ValueInfoProto` without its name, in wire format.
/// A negative dimension reads as unknown.
Type declared_type(std::string_view declaration, SymbolNamed symbol_named);
/// Each named dimension adds its name to `names`, and its symbol is the place there.
Type declared_type(std::string_view declaration, std::vector<std::string>& names);
/// A named dimension reads as unknown too.
Type declared_type(std::string_view declaration);

/// `declaration` with `type` in place of the type that it had.
std::string redeclare(std::string_view declaration, const Type& type, NameOfSymbol name_of);
/// Symbols are written as unknown.
std::string redeclare(std::string_view declaration, const Type& type);

}  // namespace regraft::ir
