#include "engine/surgery/objections.h"

namespace regraft::engine {

void Objections::add(std::string message) {
  errors_.push_back({.message = std::move(message), .file = model_.source});
}

void Objections::raise() {
  if (!errors_.empty()) throw Error(std::move(errors_));
}

}  // namespace regraft::engine
