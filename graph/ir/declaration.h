// Changes to a declaration that leave the rest of it, such as its denotations, as it is.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "graph/ir/dtype.h"

namespace regraft::ir {

/// A dimension as a file has it: a size, a name, or neither.
struct WrittenDim {
  std::optional<std::int64_t> size;
  std::string name;

  bool operator==(const WrittenDim&) const = default;
};

/// Lets `change` at each dimension, by its axis. Those of a sequence's tensors count too.
std::string change_dimensions(std::string_view declaration,
                              absl::FunctionRef<void(std::size_t, WrittenDim&)> change);

/// Gives each open dimension the size that `size_of` has for its axis and name, if it has one.
using SizeOf = absl::FunctionRef<std::optional<std::int64_t>(std::size_t, std::string_view)>;
std::string pin_dimensions(std::string_view declaration, SizeOf size_of);

/// `declaration` must be of a tensor.
std::string change_dtype(std::string_view declaration, DType dtype);

}  // namespace regraft::ir
