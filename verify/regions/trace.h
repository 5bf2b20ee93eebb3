// A model and a run's firings as one program in SSA form. Running it computes the original's
// tensors, runs each firing's old and new nodes on those at their edges, and compares the two.
//
// A replacement takes over the slot of the value that it replaces. So every region reads the
// original's tensors, and no error, however small, is passed on from one firing to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/edit/rule.h"
#include "graph/ir/attribute.h"
#include "graph/ir/type.h"

namespace regraft::verify {

struct Trace {
  /// A place in `slots`.
  using Slot = std::uint32_t;
  static constexpr Slot kAbsent = 0;  ///< An input or an output that is left out.
  /// Places in `scopes`. The second holds the folds, which no input has a say in.
  static constexpr std::size_t kMainScope = 0, kConstantScope = 1;

  struct SlotInfo {
    std::size_t scope = kMainScope;
    ir::Type type;  ///< Without shapes.
    ir::TensorRef constant;
    bool is_selection = false;  ///< A NonZero or a Compress reads it.
  };

  /// Runs one node.
  struct Compute {
    std::string domain, type, overload;
    std::vector<Slot> inputs, outputs;
    std::vector<ir::Attribute> attributes;
    /// The attributes that hold graphs, encoded. They know their captures by `capture_name`.
    std::vector<std::string> graphs;
    std::vector<Slot> captures;
    /// What it needs of its model, also for its graphs and the functions that it calls.
    std::map<std::string, std::int64_t> imports;
    std::vector<std::shared_ptr<const std::string>> functions;
    std::int64_t ir_version = 0;
    bool is_random = false;
    std::optional<std::size_t> threshold;  ///< The input without which it selects more.
    /// Nodes that follow each other with the same number may run in one session.
    std::size_t group = 0;
    std::optional<std::size_t> added_by;  ///< A place in `regions`.
  };

  /// Runs a subgraph or a function's body the way that its node would.
  struct Enter {
    enum class Kind : std::uint8_t { Then, Else, Loop, Scan, SequenceMap, Call };

    Kind kind;
    std::size_t scope;
    std::vector<Slot> operands;
    std::vector<ir::Attribute> attributes;  ///< The node's, and a function's defaults after them.
  };

  struct Check {
    Slot expected, found;
    std::size_t region;
    std::string name;  ///< Of the value that is replaced.
    bool is_blank_by_design = false;
  };

  using Instruction = std::variant<Compute, Enter, Check>;

  /// One graph.
  struct Scope {
    std::string name;
    std::vector<Instruction> instructions;  ///< Each comes after those that it depends on.
    std::vector<Slot> parameters, results;
    bool is_branch = false;
    /// It cannot run, or is gone from the result.
    bool is_dead = false;
  };

  /// What one edit replaces, and with what. Most firings have one.
  struct Region {
    std::size_t step;
    engine::Author author;
    std::size_t scope;
    std::string place;  ///< For messages.
  };

  static std::string capture_name(Slot slot) { return "c" + std::to_string(slot); }

  /// The step after which the model is as the main scope begins with it.
  std::size_t first_step = 0;
  std::vector<SlotInfo> slots{1};
  std::vector<Scope> scopes{2};
  std::vector<Region> regions;

  struct Input {
    Slot slot;
    ir::TensorRef default_value;
  };
  std::map<std::string, Input> inputs;
};

}  // namespace regraft::verify
