// What can be told of a datum when a rule is loaded.
#pragma once

#include <cstdint>
#include <string>

#include "matcher/syntax/datum.h"

namespace regraft::matcher {

struct StaticType {
  enum class Base : std::uint8_t {
    Any,
    None,
    Bool,
    Number,
    String,
    DType,
    Tensor,
    Attributes,
    Version,
    Map,
    Node
  };

  Base base = Base::Any;
  int depth = 0;  ///< How many lists are around it. `Any` may itself be a list.

  static StaticType of(const Datum& literal);

  constexpr StaticType list() const { return {base, depth + 1}; }
  constexpr StaticType element() const {
    return depth > 0 ? StaticType{base, depth - 1} : StaticType();
  }

  bool operator==(const StaticType&) const = default;
};

constexpr StaticType kAny{StaticType::Base::Any}, kNone{StaticType::Base::None},
    kBool{StaticType::Base::Bool}, kNumber{StaticType::Base::Number},
    kString{StaticType::Base::String}, kDType{StaticType::Base::DType},
    kTensor{StaticType::Base::Tensor}, kAttributes{StaticType::Base::Attributes},
    kVersion{StaticType::Base::Version}, kMap{StaticType::Base::Map}, kNode{StaticType::Base::Node};

/// Whether a datum could be of both types. `none` goes with anything; a bool and an element type go
/// with a number, since ONNX stores them as such.
bool compatible(StaticType a, StaticType b);

/// Whether it may be a tensor, or stand for one as numbers and strings do.
bool can_be_tensor(StaticType type);

/// The type of what may be either.
StaticType either(StaticType a, StaticType b);

/// "a tensor", "a list of numbers".
std::string describe(StaticType type);

}  // namespace regraft::matcher
