// The regular expressions that users give.
#pragma once

#include <re2/re2.h>

#include <memory>
#include <string_view>

namespace regraft {

/// Throws `Error` if it is no RE2 pattern.
std::unique_ptr<RE2> compile_regex(std::string_view pattern);

}  // namespace regraft
