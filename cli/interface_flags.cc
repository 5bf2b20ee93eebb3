// The flags that change a model on purpose, before the target's stages.

#include "flags.h"

namespace regraft::cli {

void add_interface_flags(Flags& flags, RewriteOptions& options) {
  flags.assignments({"--dim", "NAME=SIZE", "Pin a named dimension of the inputs"}, options.dims,
                    parse_size);
  flags.assignments({"--shape", "INPUT=SIZE,SIZE,...", "Pin an input's shape"}, options.shapes,
                    parse_shape);
  flags.assignments({"--const", "TENSOR=JSON", "Put a constant in a tensor's place"},
                    options.constants, parse_text);
  flags.value({"--opset", "N", "Convert the model to this opset first"}, options.opset, parse_size);
}

}  // namespace regraft::cli
