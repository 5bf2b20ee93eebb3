// Versions of software, which compare part by part: 1.9 comes before 1.20.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace regraft::analysis {

struct Version {
  std::array<std::uint32_t, 4> parts{};  ///< Those that are not written are 0.

  /// One to four numbers, with dots between them.
  static std::optional<Version> parse(std::string_view text);

  auto operator<=>(const Version&) const = default;
};

std::string to_string(const Version& version);

}  // namespace regraft::analysis
