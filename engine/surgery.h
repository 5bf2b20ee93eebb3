// What the passes that change a model on request have in common.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/pass.h"
#include "regraft/error.h"

namespace re2 {
class RE2;
}

namespace regraft::engine {

/// Gathers all that is wrong with a request, so that the user hears of it at once.
class Objections {
 public:
  explicit Objections(const ir::Model& model) : model_(model) {}

  void add(std::string message);
  /// Throws them as an `Error`, if there are any.
  void raise();

 private:
  const ir::Model& model_;
  std::vector<Diagnostic> errors_;
};

/// "; did you mean 'x'?", or failing that "; the `kind` are x, y".
std::string suggest(std::string_view word, std::string_view kind,
                    std::span<const std::string> candidates);

/// The tensors that users can name: those of the main graph and its subgraphs. Where scopes share a
/// name, the outermost counts.
class NamedTensors {
 public:
  explicit NamedTensors(const ir::Model& model);

  /// Null if there is none.
  const ir::Value* find(std::string_view name) const;
  /// "; did you mean 'x'?", or what a node of that name makes.
  std::string advice(std::string_view name) const;
  /// Objects to the names that it lacks or that are repeated, and leaves them out.
  ir::Values find_all(std::span<const std::string> names, Objections& objections) const;

 private:
  const ir::Model& model_;
  std::map<std::string, const ir::Value*, std::less<>> values_;
};

/// Those that callers see, so without the weights that IR version 3 lists among them.
std::vector<ir::Declaration> inputs_of(const ir::Model& model);
std::vector<ir::Declaration> outputs_of(const ir::Model& model);
/// All that the main graph lists as its inputs.
std::vector<ir::Declaration> listed_inputs_of(const ir::Model& model);
/// Null if none has the name.
const ir::Declaration* find_named(std::span<const ir::Declaration> list, std::string_view name);
std::vector<std::string> names_of(std::span<const ir::Declaration> list);

/// What lies between two sets of tensors.
struct Region {
  absl::flat_hash_set<const ir::Node*> nodes;
  /// The values that it starts from, each with a reader, which is null if it is only an end.
  std::vector<std::pair<const ir::Value*, const ir::Node*>> sources;

  bool starts_from(const ir::Value& value) const;
};
/// Goes back from `ends` through the nodes of `graph`, and not past `starts`.
Region find_region(const ir::Graph& graph, const ir::Values& starts, const ir::Values& ends);

/// Applies an edit that has been checked, or that nothing could refuse.
void apply_checked(Editor& editor, const Author& author, const ir::Graph& graph,
                   Editor::Build build);
/// Removes what no output depends on, in the author's name.
void prune_as(Editor& editor, const Author& author);
/// For the summary: "Input 'x' is now int32[batch]."
void note_declaration(Editor& editor, std::string_view role, const ir::Declaration& declaration);

const ir::Node& add_cast(Edit& edit, const ir::Value& value, ir::DType to);

/// Throws `Error` if it is no RE2 pattern.
std::unique_ptr<re2::RE2> compile_regex(std::string_view pattern);

/// Stands in for a pass that a target file names without an option that it needs.
RunPass lacks_option(std::string option);
std::vector<std::string> read_strings(const Yaml& list);
std::map<std::string, std::string> read_string_map(const Yaml& map);

}  // namespace regraft::engine
