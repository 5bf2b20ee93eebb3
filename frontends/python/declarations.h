// What the C++ code declares, for the package and for `tools/generate.py`.
#pragma once

#include <string>

namespace regraft::python {

/// In JSON: each built-in pass, with its options.
std::string declared_passes();

/// The source of a dataclass for each result.
std::string declared_results();

}  // namespace regraft::python
