// The values that the matcher and guards compute with: two words each, which own nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "matcher/syntax/datum.h"

namespace regraft::matcher {

/// Is to a `Datum` what a `string_view` is to a `string`. What it refers to is in the graph, in a
/// rule's code, or in an `Arena`.
class View {
 public:
  using List = std::span<const View>;

  View() = default;
  // NOLINTBEGIN(*-explicit-*): each of these is a value of the language.
  View(Unknown /*unknown*/) {}
  View(None /*none*/) : kind_(Kind::None) {}
  View(std::same_as<bool> auto truth) : View(Kind::Bool, std::int64_t{truth ? 1 : 0}) {}
  View(Truth truth) : View(truth ? View(*truth) : View()) {}
  View(std::int64_t integer) : View(Kind::Integer, integer) {}
  View(Real real) : View(Kind::Real, real.value, static_cast<std::size_t>(real.stored_as)) {}
  View(ir::DType dtype)
      : View(dtype == ir::DType::Unknown ? Kind::Unknown : Kind::DType,
             static_cast<std::int64_t>(dtype)) {}
  View(ir::Dim dim)
      : View(dim.is_constant() ? Kind::Integer : (dim.is_symbol() ? Kind::Symbol : Kind::Unknown),
             dim.value()) {}
  View(const ir::Value* value) : View(value ? Kind::Value : Kind::None, value) {}
  View(const ir::Op* op) : View(Kind::Op, op) {}
  // NOLINTEND(*-explicit-*)
  explicit View(std::string_view text) : View(Kind::Text, text.data(), text.size()) {}
  explicit View(List items)
      : View(std::ranges::all_of(items, &View::is_flat_item) ? Kind::FlatList : Kind::NestedList,
             items.data(), items.size()) {}

  /// What a slot holds before its name is bound. No expression has this value.
  static View unbound() { return {Kind::Unbound, std::int64_t{0}}; }

  bool is_bound() const { return kind_ != Kind::Unbound; }
  bool is_unknown() const { return kind_ == Kind::Unknown; }
  bool is_none() const { return kind_ == Kind::None; }
  bool is_bool() const { return kind_ == Kind::Bool; }
  /// A bool and an element type count as their numbers in ONNX.
  bool is_integer() const { return kind_ >= Kind::Bool && kind_ <= Kind::Integer; }
  bool is_size() const { return is_integer() || kind_ == Kind::Symbol; }
  bool is_real() const { return kind_ == Kind::Real; }
  bool is_number() const { return is_integer() || is_real(); }
  bool is_tensor() const { return kind_ == Kind::Value || kind_ == Kind::Tensor; }
  bool is_text() const { return kind_ == Kind::Text; }
  bool is_list() const { return kind_ >= Kind::FlatList; }
  /// Whether it is a list with no list and no text in it.
  bool is_flat_list() const { return kind_ == Kind::FlatList; }

  // Each of these needs a view of its kind.
  std::int64_t integer() const { return payload<std::int64_t>(); }
  Real real() const { return {payload<double>(), static_cast<ir::DType>(size_)}; }
  double number() const { return is_real() ? payload<double>() : static_cast<double>(integer()); }
  std::string_view text() const { return {payload<const char*>(), size_}; }

  // Each of these is empty, null or unknown for a view of another kind.
  List items() const { return is_list() ? List(payload<const View*>(), size_) : List(); }
  const ir::Value* value() const { return pointer<ir::Value>(Kind::Value); }
  const ir::Op* op() const { return pointer<ir::Op>(Kind::Op); }
  ir::DType dtype() const {
    return kind_ == Kind::DType ? static_cast<ir::DType>(integer()) : ir::DType::Unknown;
  }
  ir::Dim dim() const {
    if (is_integer()) return integer();
    return kind_ == Kind::Symbol ? ir::Dim::symbol(integer()) : ir::Dim();
  }
  /// What is too rare to have a kind here: a loose tensor, `**rest`, a map, a node and the like.
  const Datum* boxed() const {
    return kind_ == Kind::Tensor || kind_ == Kind::Boxed ? payload<const Datum*>() : nullptr;
  }
  const Datum::Map* map() const { return boxed() ? boxed()->map() : nullptr; }

  /// As `Datum::truth`.
  Truth truth() const { return is_integer() ? Truth(integer() != 0) : other_truth(); }

 private:
  friend class Arena;

  enum class Kind : std::uint32_t {
    Unbound,
    Unknown,
    None,
    Bool,
    DType,
    Integer,
    Symbol,
    Real,
    Value,
    Op,
    Tensor,
    Boxed,
    Text,
    FlatList,
    NestedList,
  };

  View(Kind kind, auto payload, std::size_t size = 0)
      : kind_(kind),
        size_(static_cast<std::uint32_t>(size)),
        bits_(std::bit_cast<std::uint64_t>(payload)) {}

  template <typename T>
  T payload() const {
    return std::bit_cast<T>(bits_);
  }
  template <typename T>
  const T* pointer(Kind kind) const {
    return kind_ == kind ? payload<const T*>() : nullptr;
  }
  bool is_flat_item() const { return kind_ < Kind::Text; }
  Truth other_truth() const;

  Kind kind_ = Kind::Unknown;
  std::uint32_t size_ = 0;
  std::uint64_t bits_ = 0;
};
static_assert(std::is_trivially_copyable_v<View> && sizeof(View) == 16);

/// A copy that owns its parts.
Datum to_datum(View view);

/// What is known of a view that `is_tensor`, with no copy if it is a value of the graph.
class FactOf {
 public:
  FactOf(View tensor, const analysis::FactTable& facts)
      : own_(tensor.value() ? nullptr
                            : std::make_unique<analysis::Fact>(fact_of(*tensor.boxed(), facts))),
        fact_(own_ ? *own_ : facts.of(*tensor.value())) {}

  const analysis::Fact& operator*() const { return fact_; }
  const analysis::Fact* operator->() const { return &fact_; }

 private:
  std::unique_ptr<analysis::Fact> own_;
  const analysis::Fact& fact_;
};

/// Holds what views refer to, until it is rewound to a mark from before them.
class Arena {
 public:
  struct Mark {
    std::size_t blocks;
    std::span<View> free;
    std::size_t boxes;
  };

  Arena() { add_block(0); }

  /// Room for the items of a list, for the caller to fill.
  std::span<View> allocate(std::size_t count) {
    if (count > free_.size()) add_block(count);
    const std::span<View> items = free_.first(count);
    free_ = free_.subspan(count);
    return items;
  }

  template <typename Range>
  View list_of(const Range& items) {
    const std::span<View> copies = allocate(std::size(items));
    std::copy(std::begin(items), std::end(items), copies.begin());
    return View(copies);
  }

  /// The view does not refer to `datum`.
  View view_of(const Datum& datum);

  Mark mark() const { return {blocks_.size(), free_, boxes_.size()}; }
  void rewind(const Mark& mark) {
    if (blocks_.size() != mark.blocks || boxes_.size() != mark.boxes) release(mark);
    free_ = mark.free;
  }

 private:
  void add_block(std::size_t count);
  void release(const Mark& mark);

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::span<View> free_;
  std::vector<std::unique_ptr<const Datum>> boxes_;
};

}  // namespace regraft::matcher
