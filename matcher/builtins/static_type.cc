#include "matcher/builtins/static_type.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace regraft::matcher {

using Base = StaticType::Base;

StaticType StaticType::of(const Datum& literal) {
  if (literal.is_none()) return kNone;
  if (literal.get<bool>()) return kBool;
  if (literal.get<ir::DType>()) return kDType;
  if (literal.get<std::string>()) return kString;
  if (literal.get<Version>()) return kVersion;
  if (literal.map()) return kMap;
  if (!literal.list()) return literal.number() ? kNumber : kAny;
  StaticType common = kNone;
  for (const Datum& item : *literal.list()) common = either(common, of(item));
  return (common == kNone ? kAny : common).list();
}

bool compatible(StaticType a, StaticType b) {
  const auto covers = [](StaticType open, StaticType other) {
    return (open.base == Base::Any || open.base == Base::None) && open.depth <= other.depth;
  };
  const auto counts_as = [](Base special, Base number) {
    return number == Base::Number && (special == Base::Bool || special == Base::DType);
  };
  return covers(a, b) || covers(b, a) ||
         (a.depth == b.depth &&
          (a.base == b.base || counts_as(a.base, b.base) || counts_as(b.base, a.base)));
}

bool can_be_tensor(StaticType type) {
  constexpr std::array kOthers{Base::DType, Base::Attributes, Base::Map, Base::Node};
  return type.base == Base::Tensor ? type.depth == 0 : std::ranges::count(kOthers, type.base) == 0;
}

StaticType either(StaticType a, StaticType b) {
  if (a == b || b == kNone) return a;
  return a == kNone ? b : StaticType{Base::Any, std::min(a.depth, b.depth)};
}

std::string describe(StaticType type) {
  struct Words {
    std::string_view one, many;
  };
  constexpr auto kWords = std::to_array<Words>({{"anything", ""},
                                                {"none", ""},
                                                {"a boolean", " of booleans"},
                                                {"a number", " of numbers"},
                                                {"a string", " of strings"},
                                                {"an element type", " of element types"},
                                                {"a tensor", " of tensors"},
                                                {"a set of attributes", " of sets of attributes"},
                                                {"a version", " of versions"},
                                                {"a map", " of maps"},
                                                {"a node", " of nodes"}});
  const Words& words = kWords[static_cast<std::size_t>(type.base)];
  if (type.depth == 0) return std::string(words.one);
  return "a list" + std::string(type.depth == 1 ? words.many : " of lists");
}

}  // namespace regraft::matcher
