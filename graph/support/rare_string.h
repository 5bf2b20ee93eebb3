// A string for a field that is nearly always empty, and then takes a quarter of the room.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace regraft {

class RareString {
 public:
  RareString() = default;
  RareString(const RareString& other) { *this = std::string_view(other); }
  RareString(RareString&&) noexcept = default;
  RareString& operator=(RareString other) noexcept {
    text_.swap(other.text_);
    return *this;
  }
  RareString& operator=(std::string_view text) {
    text_ = text.empty() ? nullptr : std::make_unique<std::string>(text);
    return *this;
  }

  operator std::string_view() const {  // NOLINT(*-explicit-*)
    return text_ ? std::string_view(*text_) : std::string_view();
  }
  bool empty() const { return !text_; }
  void clear() { text_.reset(); }

 private:
  std::unique_ptr<std::string> text_;
};

}  // namespace regraft
