// Records in one block of bytes, which refer to each other by offset. A block can be built into the
// program and used where it lies, with nothing to decode. It is never stored in a file.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace regraft::matcher {

template <typename T>
struct Ref {
  std::uint32_t offset = 0;  ///< No record is at 0.

  explicit operator bool() const { return offset != 0; }
};

template <typename T>
struct Range {
  std::uint32_t offset = 0, size = 0;

  bool empty() const { return size == 0; }
};

using Text = Range<char>;

class Image {
 public:
  static constexpr std::size_t kAlignment = 8;

  /// The bytes are those of an `ImageWriter`, so aligned. They must outlive this.
  explicit Image(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return bytes_; }

  template <typename T>
  const T& operator[](Ref<T> ref) const {
    return *reinterpret_cast<const T*>(bytes_.data() + ref.offset);
  }
  template <typename T>
  std::span<const T> operator[](Range<T> range) const {
    return {reinterpret_cast<const T*>(bytes_.data() + range.offset), range.size};
  }
  std::string_view operator[](Text text) const { return {bytes_.data() + text.offset, text.size}; }

  template <typename T>
  const T& root() const {
    return (*this)[(*this)[Ref<Ref<T>>()]];
  }

 private:
  std::string_view bytes_;
};

/// Takes each record after those that it refers to.
class ImageWriter {
 public:
  template <typename T>
  Range<T> add_all(std::span<const T> records, std::size_t alignment = alignof(T)) {
    static_assert(std::has_unique_object_representations_v<T>,
                  "padding would make two builds differ");
    if (records.empty()) return {};
    bytes_.resize((bytes_.size() + alignment - 1) / alignment * alignment);
    const auto offset = static_cast<std::uint32_t>(bytes_.size());
    bytes_.append(reinterpret_cast<const char*>(records.data()), records.size_bytes());
    return {offset, static_cast<std::uint32_t>(records.size())};
  }

  template <typename T>
  Ref<T> add(const T& record) {
    return {add_all(std::span(&record, 1)).offset};
  }

  /// The records that `make` gives for the items. It may add others meanwhile.
  template <typename Items, typename Make>
  auto add_each(const Items& items, Make make) {
    using T = decltype(make(*std::begin(items)));
    std::vector<T> records;
    records.reserve(std::size(items));
    for (const auto& item : items) records.push_back(make(item));
    return add_all<T>(records);
  }

  /// Equal texts are written once.
  Text add_text(std::string_view text) {
    const auto [entry, is_new] = texts_.try_emplace(text);
    if (is_new) entry->second = add_all<char>(text);
    return entry->second;
  }

  template <typename T>
  std::string finish(const T& root) && {
    const Ref<T> ref = add(root);
    std::memcpy(bytes_.data(), &ref, sizeof ref);
    return std::move(bytes_);
  }

 private:
  std::string bytes_ = std::string(sizeof(std::uint32_t), '\0');  ///< Where the root is.
  absl::flat_hash_map<std::string, Text> texts_;
};

}  // namespace regraft::matcher
