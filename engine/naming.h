// Names what a firing has added: never emptily, and uniquely across all scopes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/model.h"

namespace regraft::engine {

/// A new name says where it came from: `conv1_Mul`, `conv1_Mul_output`, `conv1_constant`.
class Namer {
 public:
  /// `origin` is the value that the firing replaces, if there is one.
  Namer(ir::Model& model, const ir::Value* origin);

  // Each leaves alone what has a name already.

  /// If `old` is gone, `heir` gets its name and its documentation.
  void succeed(const ir::Node& old, const ir::Node& heir);
  /// A copy of what is gone keeps its names; any other gets them after the stem.
  void name_copy(const ir::Node& original, const ir::Node& copy);
  void name(const ir::Node& node);
  void name(const ir::Value& value, std::string_view suffix);

 private:
  ir::Model& model_;
  std::string stem_;
};

}  // namespace regraft::engine
