// Numbers as files and flags write them, whatever the locale.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace regraft {

/// Nothing unless all of `text` is one number that the type holds.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                    : std::nullopt;
}

}  // namespace regraft
