// Renames inputs, outputs and named dimensions, all at once, so that names can be swapped.

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "engine/passes/pass.h"
#include "engine/passes/surgery.h"
#include "graph/ir/declaration.h"
#include "graph/support/text.h"

namespace regraft::engine {
namespace {

using ir::Declaration;
using ir::Value;
using NewNames = std::map<std::string, std::string>;
using NameSet = std::set<std::string>;

/// Also renames the symbols in an expression, such as `batch*seq`.
std::string renamed_dimension(std::string_view name, const NewNames& new_names) {
  if (const auto whole = new_names.find(std::string(name)); whole != new_names.end())
    return whole->second;
  static const RE2 kWord(R"(([^\pL\pN_.]*)([\pL\pN_.]+))");
  std::string renamed;
  for (std::string gap, word; RE2::Consume(&name, kWord, &gap, &word);) {
    const auto found = new_names.find(word);
    renamed += gap + (found == new_names.end() ? word : found->second);
  }
  return renamed.append(name);
}

void add_dimension_names(std::string_view declaration, NameSet& names) {
  ir::change_dimensions(declaration, [&](std::size_t, const ir::WrittenDim& dim) {
    if (!dim.name.empty()) names.insert(dim.name);
  });
}

class Renamer {
 public:
  explicit Renamer(Editor& editor)
      : editor_(editor),
        graph_(editor.model().main_graph()),
        ports_(inputs_of(editor.model())),
        errors_(editor.model()) {
    std::ranges::copy(outputs_of(editor.model()), std::back_inserter(ports_));
    for (const auto& [value, body] : ports_) {
      tensor_names_.insert(value->name);
      add_dimension_names(body, dimension_names_);
    }
  }

  void check(const NewNames& new_names) {
    for (const auto& [old, name] : new_names) {
      const Declaration* port = find_named(ports_, old);
      if (!port && !dimension_names_.contains(old)) {
        object_to_unknown(old);
      } else if (name.empty()) {
        errors_.add(fmt::format("the new name of '{}' is empty", old));
      } else if (port && std::ranges::count(graph_.pins->inputs, port->value) > 0) {
        errors_.add(fmt::format("cannot rename '{}': an annotation refers to it", old));
      } else if (name != old) {
        if (port) tensors_.emplace(old, name);
        if (dimension_names_.contains(old)) dimensions_.emplace(old, name);
      }
    }
    check_clashes(tensor_names_, tensors_, "input or output");
    check_clashes(dimension_names_, dimensions_, "dimension");
    find_namesakes();
    errors_.raise();
  }

  void rename(const Author& author) {
    if (tensors_.empty() && dimensions_.empty()) return;
    const auto rename_all = [&] {
      editor_.change_interface(author, graph_, [&](Edit& edit) {
        for (const Value* namesake : namesakes_) edit.rename_aside(*namesake);
        for (const auto& [old, name] : tensors_) edit.rename(*find_named(ports_, old)->value, name);
        for (const NewNames* names : {&tensors_, &dimensions_}) {
          for (const auto& [old, name] : *names) edit.bind(old, name);
        }
      });
      if (dimensions_.empty()) return;
      set_inner_dimensions_aside();
      editor_.walk_graphs([&](const ir::Graph& graph) {
        editor_.change_interface(author, graph,
                                 [&](InterfaceEdit& edit) { rename_dimensions(edit); });
      });
    };
    editor_.defer_inference([&] { editor_.apply_as_one(rename_all); });
    editor_.record_requested_change(RequestedChange::Renamed{tensors_});
  }

  void note(const NewNames& new_names) {
    for (const auto& [old, name] : new_names) {
      if (tensors_.contains(old))
        editor_.note_interface_change(fmt::format("'{}' is now called '{}'.", old, name));
      if (dimensions_.contains(old)) {
        editor_.note_interface_change(fmt::format("Dimension '{}' is now called '{}'.", old, name));
      }
    }
  }

 private:
  void object_to_unknown(const std::string& name) {
    std::vector<std::string> known(tensor_names_.begin(), tensor_names_.end());
    known.insert(known.end(), dimension_names_.begin(), dimension_names_.end());
    const bool is_inner = NamedTensors(editor_.model()).find(name) != nullptr;
    errors_.add(fmt::format("there is no input, output or dimension '{}'{}", name,
                            is_inner ? "; it is an inner tensor; expose it with --outputs"
                                     : suggest(name, "names", known)));
  }

  void check_clashes(const NameSet& names, const NewNames& new_names, std::string_view kind) {
    NameSet taken;
    for (const std::string& name : names) {
      if (!new_names.contains(name)) taken.insert(name);
    }
    for (const auto& [old, name] : new_names) {
      if (taken.insert(name).second) continue;
      errors_.add(
          fmt::format("cannot rename '{}' to '{}': another {} would have that name too; rename "
                      "that one as well, or choose another name",
                      old, name, kind));
    }
  }

  /// The inner tensors that have to give up their names. Subgraphs do so by themselves.
  void find_namesakes() {
    const NamedTensors tensors(editor_.model());
    for (const auto& [old, name] : tensors_) {
      if (tensor_names_.contains(name)) continue;
      const Declaration* stray = nullptr;
      for (const Declaration& entry : graph_.value_infos) {
        if (entry.value && entry.value->graph && entry.value->name == name) stray = &entry;
      }
      const Value* namesake = stray ? stray->value : tensors.find(name);
      if (!namesake || namesake->graph != &graph_) continue;
      if (namesake->named_uses > 0) {
        errors_.add(fmt::format(
            "cannot rename '{}' to '{}': an annotation refers to another tensor of that name", old,
            name));
      }
      namesakes_.push_back(namesake);
    }
  }

  /// A name that only inner declarations use must not come to mean a size of the interface.
  void set_inner_dimensions_aside() {
    NameSet used = dimension_names_;
    editor_.model().for_each_graph([&](const ir::Graph& graph) {
      for (const Declaration& entry : graph.inputs) add_dimension_names(entry.body, used);
      for (const Declaration& entry : graph.value_infos) add_dimension_names(entry.body, used);
      for (const std::string& body : graph.output_declarations) add_dimension_names(body, used);
    });
    everywhere_ = dimensions_;
    for (const auto& [old, name] : dimensions_) {
      if (used.insert(name).second || dimension_names_.contains(name)) continue;
      std::string aside = name;
      while (!used.insert(aside += '_').second) {
      }
      everywhere_.emplace(name, aside);
    }
  }

  void rename_dimensions(InterfaceEdit& edit) const {
    redeclare_all(edit, [&](const Value& /*value*/, std::string_view body) {
      return ir::change_dimensions(body, [&](std::size_t, ir::WrittenDim& dim) {
        dim.name = renamed_dimension(dim.name, everywhere_);
      });
    });
  }

  Editor& editor_;
  const ir::Graph& graph_;
  std::vector<Declaration> ports_;
  NameSet tensor_names_, dimension_names_;  ///< Of the interface.
  NewNames tensors_, dimensions_;
  NewNames everywhere_;  ///< `dimensions_`, and the inner ones that make way for them.
  std::vector<const Value*> namesakes_;
  ErrorList errors_;
};

RunPass configure_rename_interface(const Arguments& arguments) {
  return [new_names = arguments.get<option::TextMap>("")](Editor& editor, const Author& author) {
    Renamer renamer(editor);
    renamer.check(new_names);
    renamer.rename(author);
    renamer.note(new_names);
  };
}

}  // namespace

Pass rename_interface_pass() {
  return {.id = "rename-interface",
          .why = "Renames inputs, outputs and named dimensions.",
          .options = {{.initial = option::TextMap(),
                       .help = "For an input, an output or a named dimension, its new name.",
                       .flag = "--rename",
                       .form = "OLD=NEW",
                       .keyword = "renames",
                       .field = field_at(&RewriteOptions::renames)}},
          .configure = configure_rename_interface,
          .runs_once = true,
          .order = 80};
}

}  // namespace regraft::engine
