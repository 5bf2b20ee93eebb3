#include "engine/passes/error_list.h"

namespace regraft::engine {

void ErrorList::add(std::string message) {
  errors_.push_back({.message = std::move(message), .file = model_.source.string()});
}

void ErrorList::raise() {
  if (!errors_.empty()) throw Error(std::move(errors_));
}

}  // namespace regraft::engine
