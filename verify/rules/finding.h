// What came of one rule on one graph.
#pragma once

#include <cstdint>
#include <string>

namespace regraft::verify {

struct Finding {
  enum class Kind : std::uint8_t {
    Void,       ///< The graph is not valid, or does not run.
    Idle,       ///< The rule does not fire.
    Unchecked,  ///< It fires, and the runtime cannot run the result.
    Right,
    Wrong,
  };
  Kind kind = Kind::Void;
  std::string reason;  ///< For `Unchecked` and `Wrong`.
};

}  // namespace regraft::verify
