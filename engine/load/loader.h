// Reads a target, with every file that it names.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/load/target.h"

namespace regraft::engine {

/// The tests check our own files, so a run can trust them, and do without their examples.
enum class BuiltinRules : std::uint8_t { Checked, Trusted };

/// `reference` is a built-in target's name, or a file. Throws one `Error` with every mistake in
/// every file.
Target load_target(std::string_view reference, const TargetOptions& options,
                   BuiltinRules treatment = BuiltinRules::Checked, Additions additions = {});

struct LoadedPattern {
  matcher::Program program;
  std::vector<Diagnostic> warnings;
};

/// Compiles a pattern that is in no file, as if it were in one whose `use` is `used`. Throws as
/// `load_target` does.
LoadedPattern load_pattern(matcher::PatternText text, const std::vector<Span>& used);

}  // namespace regraft::engine
