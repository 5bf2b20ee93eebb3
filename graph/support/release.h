// Which regraft this is.
#pragma once

#include <string_view>

namespace regraft {

/// Such as `0.1.0`.
std::string_view own_release();

}  // namespace regraft
