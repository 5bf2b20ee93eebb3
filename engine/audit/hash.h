// The hashes by which an audit knows files.
#pragma once

#include <string>

#include "graph/platform/bytes.h"

namespace regraft::engine {

/// In hexadecimal, as `sha256sum` prints it.
std::string sha256(const Bytes& bytes);

}  // namespace regraft::engine
