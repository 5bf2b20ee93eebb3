// Runs the examples that rules carry.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "engine/rule.h"
#include "ir/model.h"

namespace regraft::verify {

/// The opset of an example that names none.
constexpr std::int64_t kExampleOpset = 21;

/// A model in ONNX's text syntax, whose header and graph name may be left out. Throws `Error`.
ir::Model parse_example(std::string_view text, std::int64_t opset = kExampleOpset);

/// Rewrites the example with that rule alone, and says what is wrong; empty if nothing is.
std::string run_example(const std::shared_ptr<const engine::Rule>& rule,
                        const engine::Example& example);

}  // namespace regraft::verify
