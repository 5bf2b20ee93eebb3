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
  const char* const last = text.data() + text.size();
  const auto [end, problem] = std::from_chars(text.data(), last, number);
  return problem == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

}  // namespace regraft
