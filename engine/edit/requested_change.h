// The changes that a run makes on purpose, as verifying has to know them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "graph/ir/dtype.h"

namespace regraft::engine {

/// Tensors go by the names that they have just before that step.
struct RequestedChange {
  /// Sizes or constants are put in, so the model before it is no measure for those after.
  struct Specialized {};
  struct Cut {
    std::vector<std::string> new_inputs, outputs;
  };
  struct Retyped {
    std::string name;
    bool is_input;
    ir::DType from, to;
  };
  struct Renamed {
    std::map<std::string, std::string> new_names;
  };
  struct Freed {
    std::string name;
    std::int64_t old_size = 0;
    /// If it is a batch, the axis on which each input and output has it. Otherwise empty.
    std::map<std::string, std::size_t> batch_axes;
  };
  /// From here on, nodes compute in this half type in place of float32, or the other way round.
  struct Precision {
    ir::DType half;
  };
  /// One node stands for everything between these tensors.
  struct Region {
    std::uint32_t node;
    std::vector<std::string> inputs, outputs;
  };
  /// A rule has matched or added an input or an output, so the model before it is no measure for
  /// those after. These names are those after that step.
  struct Ends {
    std::string rule;
    bool changes_inputs = false;
    std::vector<std::string> new_outputs;
    std::vector<std::string> former_outputs;  ///< Those that are now inner tensors.
  };
  using Change = std::variant<Specialized, Cut, Retyped, Renamed, Freed, Precision, Region, Ends>;

  std::size_t step;  ///< The firing that makes it.
  Change change;

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&change);
  }
  /// Or what values hold. The other changes are rewrites like any rule's.
  bool changes_interface() const { return !as<Precision>() && !as<Region>(); }
};

}  // namespace regraft::engine
