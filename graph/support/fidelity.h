// The levels of fidelity, as files, flags and keywords write them.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "regraft/options.h"

namespace regraft {

inline std::optional<Fidelity> parse_fidelity(std::string_view name) {
  const auto* found = std::ranges::find(kFidelityNames, name);
  if (found == kFidelityNames.end()) return std::nullopt;
  return static_cast<Fidelity>(found - kFidelityNames.begin());
}

}  // namespace regraft
