// The big tensors of a `ModelProto`, which cross between Python and C++ without being serialized.
// `regraft/_protos.py` is the other half.
#pragma once

#include <string>

#include "frontends/python/call.h"
#include "regraft/regraft.h"

namespace regraft::python {

/// From a list of `bytes` and of weights. A weight is the `raw_data` of a `TensorProto`. It stays
/// where it is, and reading it throws `Error` once it has been changed. No list may be loaded
/// twice.
Model load_pieces(const Json& pieces, Caller& caller);

// These are commands, about the session's run.

/// The model without its big tensors. Each has its `place` among them, after a `#`, as the location
/// of its external data.
std::string detach_weights(const Call& call);
/// In JSON, the `size` of each, and as its `source` the caller's weight that has its bytes, or
/// null.
std::string list_detached(const Call& call);
/// Reads the one at `place` `into` bytes that nothing else has seen yet.
std::string read_detached(const Call& call);
/// Makes the one at `place` take its bytes from the weight `copy`, and from where they were if that
/// is changed.
std::string share_detached(const Call& call);

}  // namespace regraft::python
