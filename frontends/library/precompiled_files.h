// The files of `rules/`, as the build compiled them with `tools/precompile.cc`.
#pragma once

#include <string_view>

namespace regraft {

/// For `engine::load_target`.
std::string_view precompiled_files();

}  // namespace regraft
