// Names what a firing has added: never emptily, and uniquely across all scopes.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>
#include <string_view>

#include "graph/ir/model.h"

namespace regraft::engine {

/// A new name says where it came from: `conv1_Mul`, `conv1_Mul_output`, `conv1_constant`.
class Namer {
 public:
  /// `origin` is the value that the firing replaces, if there is one.
  Namer(ir::Model& model, const ir::Value* origin);

  // Each leaves alone what has a name already.

  /// If `old` is gone, its first `heir` gets its name and its doc string.
  void succeed(const ir::Node& old, const ir::Node& heir);
  /// A copy of what is gone keeps its names; any other gets them after the stem.
  void name_copy(const ir::Node& original, const ir::Node& copy);
  /// Another value has taken this one's name.
  void note_given_away(const ir::Value& value) { given_away_.insert(&value); }
  void name(const ir::Node& node);
  void name(const ir::Value& value, std::string_view suffix);

 private:
  ir::Model& model_;
  std::string stem_;
  absl::flat_hash_set<const ir::Value*> given_away_;
  absl::flat_hash_set<const ir::Node*> succeeded_;
};

}  // namespace regraft::engine
