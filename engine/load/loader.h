// Reads a target, with every file that it names.
#pragma once

#include <string_view>
#include <vector>

#include "engine/load/target.h"

namespace regraft::engine {

/// `reference` is a built-in target's name, or a file. Throws one `Error` with every mistake in
/// every file.
///
/// With the image that `precompile_builtin_files` made, the built-in rules come from that, without
/// their examples and their trees. Otherwise they are compiled like any others.
Target load_target(std::string_view reference, const TargetOptions& options,
                   Additions additions = {}, std::string_view precompiled = {});

struct LoadedPattern {
  matcher::Program program;
  std::vector<Diagnostic> warnings;
  std::shared_ptr<const ir::DeclaredOps> declared_ops;
};

/// Compiles a pattern that is in no file, as if it were in one whose `use` is `used`. Throws as
/// `load_target` does.
LoadedPattern load_pattern(matcher::PatternText text, const std::vector<Span>& used);

}  // namespace regraft::engine
