#include "graph/values/fact.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

namespace regraft::analysis {
namespace {

std::optional<std::vector<std::int64_t>> constants(std::span<const ir::Dim> dims) {
  std::vector<std::int64_t> values;
  for (const ir::Dim dim : dims) {
    if (!dim.is_constant()) return std::nullopt;
    values.push_back(dim.value());
  }
  return values;
}

}  // namespace

Fact Fact::of(ir::TensorRef tensor) {
  Fact fact{
      .type = ir::Type::tensor(tensor->dtype, ir::Shape(tensor->dims.begin(), tensor->dims.end()))};
  const bool is_integral = ir::is_integer(tensor->dtype) || tensor->dtype == ir::DType::Bool;
  if (is_integral && tensor->size() <= kMostTrackedElements) {
    const ir::Elements elements(*tensor);
    std::vector<ir::Dim>& contents = fact.contents.emplace();
    for (std::int64_t i = 0; i < elements.size(); ++i) {
      const ir::Number number = elements[i];
      const auto* integer = std::get_if<std::int64_t>(&number);
      contents.push_back(integer ? *integer : ir::Dim());
    }
  }
  fact.constant = std::move(tensor);
  return fact;
}

std::optional<std::int64_t> Fact::rank() const {
  return type.shape ? std::optional(std::ssize(*type.shape)) : std::nullopt;
}

std::optional<std::vector<std::int64_t>> Fact::static_shape() const {
  return type.shape ? constants(*type.shape) : std::nullopt;
}

std::optional<std::int64_t> Fact::element_count() const {
  const auto shape = static_shape();
  return shape ? ir::element_count(*shape) : std::nullopt;
}

std::optional<std::vector<std::int64_t>> Fact::integers() const {
  return contents ? constants(*contents) : std::nullopt;
}

ir::Dim Fact::element() const {
  return contents && contents->size() == 1 ? contents->front() : ir::Dim();
}

ir::TensorRef Fact::tensor() const {
  if (constant) return constant;
  const auto values = integers();
  auto dims = values ? static_shape() : std::nullopt;
  if (!dims) return nullptr;
  return ir::make_tensor(type.dtype, std::move(*dims),
                         std::vector<ir::Number>(values->begin(), values->end()));
}

std::size_t FactStore::HashOfType::operator()(const Fact& fact) const {
  return absl::HashOf(fact.type.dtype, fact.type.shape);
}

void FactStore::set(std::uint32_t id, Fact fact) {
  if (fact.constant || fact.contents || fact.type.element || own_.contains(id)) {
    by_id_[id] = &(own_[id] = std::move(fact));
  } else {
    by_id_[id] = fact == nothing_ ? &nothing_ : &*shared_.insert(std::move(fact)).first;
  }
}

Fact FactStore::exchange(std::uint32_t id, Fact fact) {
  Fact earlier = (*this)[id];
  set(id, std::move(fact));
  return earlier;
}

void FactStore::grow(std::size_t count) {
  by_id_.resize(std::max(by_id_.size(), count), &nothing_);
}

bool differs(const ir::Type& a, const ir::Type& b, absl::FunctionRef<bool(Dim, Dim)> sizes_differ) {
  if (a.kind == ir::Type::Kind::Unknown || b.kind == ir::Type::Kind::Unknown) return false;
  if (a.kind != b.kind) return true;
  if (a.dtype != b.dtype && a.dtype != ir::DType::Unknown && b.dtype != ir::DType::Unknown)
    return true;
  if (a.element) return differs(*a.element, *b.element, sizes_differ);
  return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, std::not_fn(sizes_differ));
}

bool contradicts(const ir::Type& a, const ir::Type& b, Dims& dims) {
  return differs(a, b, [&](Dim x, Dim y) { return dims.equal(x, y) == false; });
}

}  // namespace regraft::analysis
