// Where a model contradicts itself. Facts must be current.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <vector>

#include "engine/edit/editor.h"

namespace regraft::engine {

struct Contradiction {
  const ir::Node* node;
  /// The result that is not what the file declares. Null if the node cannot run at all.
  const ir::Value* output;
  std::string message;
};

/// Whether ONNX's checker, given `inferred`, would refuse the declared rank or a fixed size.
bool is_false(const ir::Type& declared, const ir::Type& inferred);

std::vector<Contradiction> find_contradictions(Editor& editor);

/// Runs `change`, which a user asked for and which alters what values hold.
/// Throws an `Error` that starts with `request` if the main graph then cannot run,
/// or make the outputs that it declares, and could before.
void change_on_request(Editor& editor, std::string_view request, absl::FunctionRef<void()> change);

}  // namespace regraft::engine
