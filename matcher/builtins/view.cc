#include "matcher/builtins/view.h"

#include <string>

namespace regraft::matcher {

Truth View::other_truth() const {
  switch (kind_) {
    case Kind::Unknown:
    case Kind::Symbol: return std::nullopt;
    case Kind::None: return false;
    case Kind::Real: return number() != 0;
    case Kind::Text: return size_ != 0;
    case Kind::Boxed: return boxed()->truth();
    case Kind::FlatList:
    case Kind::NestedList: return size_ == 0 ? Truth(false) : std::nullopt;
    default: return true;
  }
}

Datum to_datum(View view) {
  if (view.value()) return view.value();
  if (view.is_none()) return None();
  if (view.is_bool()) return view.integer() != 0;
  if (view.dtype() != ir::DType::Unknown) return view.dtype();
  if (view.is_size()) return view.dim();
  if (view.is_real()) return view.real();
  if (view.is_text()) return std::string(view.text());
  if (view.op()) return view.op();
  if (view.boxed()) return *view.boxed();
  if (!view.is_list()) return Unknown();
  Datum::List items;
  items.reserve(view.items().size());
  for (const View item : view.items()) items.push_back(to_datum(item));
  return items;
}

View Arena::view_of(const Datum& datum) {
  if (const auto* integer = datum.get<std::int64_t>()) return *integer;
  if (const auto* value = datum.get<const ir::Value*>()) return *value;
  if (const Datum::List* list = datum.list()) {
    const std::span<View> items = allocate(list->size());
    std::ranges::transform(*list, items.begin(), [&](const Datum& item) { return view_of(item); });
    return View(items);
  }
  if (datum.is_unknown()) return Unknown();
  if (datum.is_none()) return None();
  if (const auto* boolean = datum.get<bool>()) return *boolean;
  if (const auto* real = datum.get<Real>()) return *real;
  if (const auto* dtype = datum.get<ir::DType>()) return *dtype;
  if (const auto* symbol = datum.get<ir::Dim>()) return *symbol;
  if (const auto* op = datum.get<const ir::Op*>()) return *op;
  const Datum* box = boxes_.emplace_back(std::make_unique<const Datum>(datum)).get();
  if (const auto* text = box->get<std::string>()) return View(*text);
  return {box->is_tensor() ? View::Kind::Tensor : View::Kind::Boxed, box};
}

void Arena::add_block(std::size_t count) {
  constexpr std::size_t kSmallestBlock = 1024;
  count = std::max(count, kSmallestBlock);
  blocks_.push_back(std::make_unique_for_overwrite<std::byte[]>(count * sizeof(View)));
  free_ = {reinterpret_cast<View*>(blocks_.back().get()), count};
}

void Arena::release(const Mark& mark) {
  blocks_.resize(mark.blocks);
  boxes_.resize(mark.boxes);
}

}  // namespace regraft::matcher
