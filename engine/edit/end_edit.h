// What one firing of a rule does to the model's inputs and outputs.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <utility>
#include <vector>

#include "engine/edit/edit.h"
#include "matcher/lower/code.h"

namespace regraft::engine {

/// How the inputs, or the outputs, change. An end that is defined again is on both sides.
struct EndChange {
  std::vector<std::string> old_names;
  ir::Values old_values;
  std::vector<ir::Declaration> added;
};

/// Each method throws `Refusal`.
class EndEdit {
 public:
  /// `frame` holds a match of `program`. `own_inputs` are from its rule's earlier firings.
  EndEdit(const matcher::Code& program, const matcher::Frame& frame, ir::Values own_inputs,
          InterfaceEdit& edit);
  EndEdit(const EndEdit&) = delete;
  EndEdit& operator=(const EndEdit&) = delete;
  ~EndEdit();

  const ir::Value& add_input(std::string name, const ir::Type& type);
  void add_output(std::string name, const ir::Value& value);
  /// False if the pattern has not matched that value as an end.
  bool redefine(const ir::Value& matched, const ir::Value& value);

  struct Changes {
    EndChange inputs, outputs;
  };
  /// Comes after the rewrite, and gives the edit the new interface.
  Changes finish();

 private:
  /// An input or an output after the edit.
  struct Port {
    std::string name;
    ir::Declaration declaration;
    bool is_new = true;
  };
  using Ports = std::vector<Port>;

  void make_twin(const ir::Declaration& input);
  void assume_declared_rank(const ir::Value& output);
  void offer_inputs_for_sizes();
  void drop_names_of_changed_sizes(const ir::Value& input, const ir::Value& value);
  const ir::Value& as_rewrite_reads(const ir::Value& value) const;
  const ir::Value* heir_of(const ir::Value& value) const;
  std::string declare(const ir::Type& type, std::string_view earlier = {}) const;

  Ports plan_outputs(EndChange& change);
  Port make_output(std::string name, const ir::Value& value, const Ports& others);
  absl::flat_hash_set<const ir::Value*> follow_reads(const Ports& outputs);
  Ports plan_inputs(const absl::flat_hash_set<const ir::Value*>& read, EndChange& change) const;
  void give_names(const Ports& inputs, const Ports& outputs);
  void free_name(const Port& port);

  InterfaceEdit& edit_;
  analysis::Facts& facts_;
  const ir::Graph& graph_;
  ir::Values matched_inputs_, matched_outputs_, own_inputs_;
  Ports new_inputs_;
  std::vector<std::pair<std::string, const ir::Value*>> new_outputs_;
  /// For each input that is defined again, a draft for what the caller gives. The rewrite's nodes
  /// read that, and all others the new definition.
  absl::flat_hash_map<const ir::Value*, const ir::Value*> twins_;
  absl::flat_hash_map<const ir::Value*, const ir::Value*> redefined_outputs_;
  std::vector<std::pair<const ir::Value*, analysis::Fact>> facts_to_restore_;
};

}  // namespace regraft::engine
