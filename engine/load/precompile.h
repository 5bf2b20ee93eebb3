// Compiles the built-in files for the build to embed, as the loader compiles a user's.
#pragma once

#include <string>

namespace regraft::engine {

/// An image for `Precompiled`. Throws one `Error` with the mistakes in the files.
std::string precompile_builtin_files();

}  // namespace regraft::engine
