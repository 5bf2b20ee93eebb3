// All that the Python package can ask for.
#pragma once

#include <string>
#include <string_view>

#include "frontends/python/call.h"

namespace regraft::python {

/// Where the program has a command of that name, the answer is the JSON that it would print.
std::string run_command(std::string_view name, const Call& call);

}  // namespace regraft::python
