// The flags that change a model on purpose, before the target's stages.

#include <ranges>

#include "frontends/cli/flags.h"
#include "graph/support/number.h"

namespace regraft::cli {
namespace {

Flags::Take append_names(std::vector<std::string>& names) {
  return [&names](const std::string& list) {
    for (const auto& name : std::views::split(list, ',')) {
      if (name.empty()) return false;
      names.emplace_back(name.begin(), name.end());
    }
    return !list.empty();
  };
}

Flags::Take add_constant(RewriteOptions& options) {
  return [&options](const std::string& argument) {
    return argument.ends_with(".npy")
               ? Flags::assign("--const", options.constant_arrays, parse_text)(argument)
               : Flags::assign("--const", options.constants, parse_text)(argument);
  };
}

Flags::Take add_free_axis(RewriteOptions& options) {
  return [&options](const std::string& argument) {
    const std::size_t equals = argument.rfind('=');
    const std::size_t colon = argument.rfind(':', equals);
    if (equals == std::string::npos || colon == std::string::npos) return false;
    const auto axis = parse_number<std::int64_t>(argument.substr(colon + 1, equals - colon - 1));
    if (!axis) return false;
    const std::string name = argument.substr(equals + 1);
    if (options.dynamic[argument.substr(0, colon)].emplace(*axis, name).first->second != name)
      Flags::refuse_two_values("--dynamic", argument.substr(0, equals));
    return true;
  };
}

}  // namespace

void add_interface_flags(Flags& flags, RewriteOptions& options) {
  flags.assignments({"--dim", "NAME=SIZE", "Pin a named dimension of the inputs"}, options.dims,
                    parse_size);
  flags.assignments({"--shape", "INPUT=SIZE,SIZE,...", "Pin an input's shape"}, options.shapes,
                    parse_shape);
  flags.each({"--const", "TENSOR=JSON|FILE.npy", "Put a constant in a tensor's place"},
             add_constant(options));
  flags.each({"--inputs", "TENSOR,TENSOR,...", "Make these tensors the inputs"},
             append_names(options.inputs));
  flags.each({"--outputs", "TENSOR,TENSOR,...", "Make these tensors the outputs"},
             append_names(options.outputs));
  flags.each({"--dynamic", "INPUT:AXIS=NAME", "Free a dimension that is fixed, and name it"},
             add_free_axis(options));
  flags.value({"--opset", "N", "Convert the model to this opset first"}, options.opset, parse_size);
  flags.assignments({"--retype", "TENSOR=TYPE", "Change an input's or output's element type"},
                    options.retypes, parse_text);
  flags.value({"--precision", "float16", "Convert weights and arithmetic to this type"},
              options.precision, parse_text);
  flags.list({"--keep-float32", "REGEX", "But not the nodes whose whole op or name matches"},
             options.keep_float32);
  flags.needs("--keep-float32", "--precision");
  flags.assignments({"--rename", "OLD=NEW", "Rename an input, an output or a dimension"},
                    options.renames, parse_text);
  flags.value({"--ir-version", "N", "Set the IR version, for an older runtime"}, options.ir_version,
              parse_size);
  flags.toggle("--trust-dim-names", "Take axes of the inputs to be equal if their names are",
               options.trust_dim_names);
}

}  // namespace regraft::cli
